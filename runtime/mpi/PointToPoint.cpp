// Sends and receives. A tangent follows its message, and an adjoint goes back the other way: it
// leaves where the receive ended, and arrives where the send began.

#include "mpi/Receives.h"

namespace adpass::runtime {

/// What a completed receive leaves for the reverse sweep.
struct Arrival {
  Handle Comm;
  Label About;
  Numbers Adjoints;
  size_t Size;
};

namespace mail {
static Ticket ticket(void *Data, int Count, Handle Type, int To, int Tag, Handle Comm) {
  const size_t Size = Numbers{nullptr, static_cast<size_t>(Count), Type}.size();
  if (!Size)
    return {};
  return {countMessage(Comm, To, Tag, true),
          checkOf({Data, static_cast<size_t>(Count), Type}, Size)};
}

static Receive *begin(Handle Request, void *Data, int Count, Handle Type, int From, int Tag,
                      Handle Comm) {
  return beginReceive(Request, {Data, static_cast<size_t>(Count), Type}, From, Tag, Comm);
}
} // namespace mail

namespace receive {
/// Says where the derivatives of a receive go in one direction.
static void *expect(uint32_t How, Tape *, void *Dest, void *, void *, Receive *R) {
  if (How & Adjoints)
    return nullptr;
  Numbers{Dest, R->Buffer.Count, R->Buffer.Type}.size();
  Shadow **Link = &R->Shadows;
  while (*Link)
    Link = &(*Link)->Next;
  *(*Link = allocate<Shadow>(1)) = {nullptr, Dest};
  return nullptr;
}
} // namespace receive

namespace message {
static void *send(uint32_t How, Tape *, void *, void *Source, void *, int Count, Handle Type,
                  int To, int Tag, Ticket Which, Handle Comm) {
  const Numbers X = {Source, static_cast<size_t>(Count), Type};
  const size_t Size = X.size();
  if (Size && How == Tangents) {
    Letter *L = Letter::create(Size);
    X.read(L->row(), Size);
    post(Comm, {To, Tag, Which}, false, L);
  } else if (Size && How & Adjoints) {
    Letter *L = collect(Comm, {To, Tag, Which}, true);
    X.add(L->row(), L->Size);
    __builtin_free(L);
  }
  return nullptr;
}

/// This is called once for each direction, and takes the next of the shadows.
static void *arrive(uint32_t How, Tape *T, void *, void *, Arrival *Kept, Receive *R) {
  if (How & Adjoints && Kept) {
    Letter *L = Letter::create(Kept->Size);
    Kept->Adjoints.take(L->row(), Kept->Size);
    post(Kept->Comm, Kept->About, true, L);
  }
  if (How & Adjoints || !R)
    return nullptr;
  Shadow *First = R->Shadows;
  R->Shadows = First->Next;
  if (R->Size && How == Keeping) {
    Kept = place(T, Arrival{R->Comm, R->About, {First->Data, R->Buffer.Count, R->Type}, R->Size});
  } else if (R->Size) {
    Letter *L = collect(R->Comm, R->About, false);
    Numbers{First->Data, R->Buffer.Count, R->Buffer.Type}.write(L->row(), R->Size);
    __builtin_free(L);
  }
  __builtin_free(First);
  if (!R->Shadows)
    freeReceive(R);
  return Kept;
}
} // namespace message

static void sent(const void *Buffer, int Count, Handle Type, int To, int Tag, Handle Comm) {
  void *Data = const_cast<void *>(Buffer);
  if (mayHoldNumbers(Type, Data) && To != NoProcess)
    message::send(Stated, nullptr, nullptr, Data, nullptr, Count, Type, To, Tag,
                  mail::ticket(Data, Count, Type, To, Tag, Comm), Comm);
}

#define SEND(Name)                                                                                 \
  ADPASS_BODY(int, Name, const void *Data, int Count, Handle Type, int To, int Tag, Handle Comm) { \
    const int Error = asWritten<Name>(nullptr, Data, Count, Type, To, Tag, Comm);                  \
    sent(Data, Count, Type, To, Tag, Comm);                                                        \
    return Error;                                                                                  \
  }
#define START_SEND(Name)                                                                           \
  ADPASS_BODY(int, Name, const void *Data, int Count, Handle Type, int To, int Tag, Handle Comm,   \
              Handle *Request) {                                                                   \
    const int Error = asWritten<Name>(Request, Data, Count, Type, To, Tag, Comm, Request);         \
    sent(Data, Count, Type, To, Tag, Comm);                                                        \
    return Error;                                                                                  \
  }
SEND(MPI_Send)
SEND(MPI_Ssend)
START_SEND(MPI_Isend)
START_SEND(MPI_Issend)

ADPASS_BODY(int, MPI_Irecv, void *Data, int Count, Handle Type, int From, int Tag, Handle Comm,
            Handle *Request) {
  if (Tag == AnyTag && From != NoProcess)
    __adpass_fail("MPI_Irecv with MPI_ANY_TAG could take a derivative for its message; name the "
                  "tag, or use MPI_Recv");
  const int Error =
      primal::call<MPI_Irecv>(Data, Request, nullptr, Data, Count, Type, From, Tag, Comm, Request);
  if (mayHoldNumbers(Type, Data) && From != NoProcess && !Error)
    receive::expect(Stated, nullptr, Data, nullptr, nullptr,
                    mail::begin(*Request, Data, Count, Type, From, Tag, Comm));
  return Error;
}

extern "C" int MPI_Waitany(int, Handle *, int *, Status *); // NOLINT(readability-identifier-naming)

namespace primal {
/// What it is to wait for one of some requests, or only to \p Test one.
static Receive *complete(Handle *Requests, int *Outcome, Status *Out, int Count, bool Test) {
  const Array<Handle> Before(Count);
  __builtin_memcpy(static_cast<void *>(Before.Data), static_cast<void *>(Requests),
                   Count * sizeof(Handle));
  Status Own;
  Status *How = isIgnored(Out) ? &Own : Out;
  if (Test ? MPI_Test(Requests, Outcome, How) : MPI_Waitany(Count, Requests, Outcome, How))
    __adpass_fail("a message failed under a request, so its derivative is lost");
  const int Ended = !Test ? *Outcome : *Outcome ? 0 : -1;
  return Ended < 0 ? nullptr : endReceive(findReceive(Before.Data[Ended]), *How);
}
} // namespace primal

static int complete(Handle *Requests, int *Outcome, Status *Out, int Count, bool Test) {
  message::arrive(Stated, nullptr, nullptr, nullptr, nullptr,
                  primal::complete(Requests, Outcome, Out, Count, Test));
  return 0;
}

ADPASS_BODY(int, MPI_Waitany, int Count, Handle *Requests, int *Index, Status *Out) {
  return complete(Requests, Index, Out, Count, false);
}

ADPASS_BODY(int, MPI_Test, Handle *Request, int *Done, Status *Out) {
  return complete(Request, Done, Out, 1, true);
}

// The rest are written with the functions above, which get their bodies in turn.

ADPASS_BODY(int, MPI_Wait, Handle *Request, Status *Out) {
  int Index = 0;
  return MPI_Waitany(1, Request, &Index, Out);
}

ADPASS_BODY(int, MPI_Waitall, int Count, Handle *Requests, Status *Out) {
  for (int I = 0; I < Count; ++I)
    MPI_Wait(Requests + I, isIgnored(Out) ? Out : Out + I);
  return 0;
}

ADPASS_BODY(int, MPI_Probe, int From, int Tag, Handle Comm, Status *Out) {
  Status Own;
  Status *Found = isIgnored(Out) ? &Own : Out;
  return asWritten<probe>(Found, From, Tag, Comm, Found);
}

ADPASS_BODY(int, MPI_Recv, void *Data, int Count, Handle Type, int From, int Tag, Handle Comm,
            Status *Out) {
  if (Status Found; Tag == AnyTag && From != NoProcess) {
    MPI_Probe(From, Tag, Comm, &Found);
    From = Found.Source;
    Tag = Found.Tag;
  }
  Handle Request = {};
  const int Error = MPI_Irecv(Data, Count, Type, From, Tag, Comm, &Request);
  return Error ? Error : MPI_Wait(&Request, Out);
}

ADPASS_BODY(int, MPI_Sendrecv, const void *Sent, int SentCount, Handle SentType, int To,
            int SentTag, void *Data, int Count, Handle Type, int From, int Tag, Handle Comm,
            Status *Out) {
  Handle Request = {};
  Status Ignored;
  if (const int Error = MPI_Isend(Sent, SentCount, SentType, To, SentTag, Comm, &Request))
    return Error;
  const int Error = MPI_Recv(Data, Count, Type, From, Tag, Comm, Out);
  primal::call<MPI_Wait>(static_cast<void *>(&Request), &Ignored, nullptr, &Request, &Ignored);
  return Error;
}

} // namespace adpass::runtime
