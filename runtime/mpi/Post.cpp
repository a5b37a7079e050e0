#include "mpi/Post.h"

#include <stdio.h>
#include <string.h>

namespace adpass::runtime {

constexpr size_t Buckets = 509, SentHeader = sizeof(Letter) - offsetof(Letter, About);
constexpr double Patience = 60;

struct Queue {
  Letter *First, *Last;

  void push(Letter *L) { Last = (First ? Last->Next : First) = L; }
  Letter *remove(Letter *L, Letter *Previous) {
    (Previous ? Previous->Next : First) = L->Next;
    Last = Last == L ? Previous : Last;
    return L;
  }
};

struct Counter {
  Counter *Next;
  int Peer, Tag;
  uint32_t Messages[2];
};

/// What is known of one communicator. It is an attribute, so it lasts just as long.
struct Office {
  Counter *Counters[Buckets];
  Queue Early; ///< Letters that came before their turn.
};

/// One for the whole program, however many of its files have a copy of the runtime.
struct Service {
  bool Open;
  int Key, Tag;
  Queue Leaving;
};
inline Service TheService;

static void freeLeaving(bool Wait) {
  Status Ignored;
  while (Letter *L = TheService.Leaving.First) {
    int Gone = 1;
    Wait ? MPI_Wait(&L->Request, &Ignored) : MPI_Test(&L->Request, &Gone, &Ignored);
    if (!Gone)
      return;
    __builtin_free(TheService.Leaving.remove(L, nullptr));
  }
}

static int closeOffice(Handle, int, void *Value, void *) {
  auto *O = static_cast<Office *>(Value);
  for (Counter *&Bucket : O->Counters)
    while (Counter *C = Bucket) {
      Bucket = C->Next;
      __builtin_free(C);
    }
  while (O->Early.First)
    __builtin_free(O->Early.remove(O->Early.First, nullptr));
  __builtin_free(O);
  return 0;
}

static void openService() {
  auto Keep = [](Handle, int, void *, void *, void *, int *Copied) { return *Copied = 0; };
  void *NoCopy = reinterpret_cast<void *>(+Keep);
  int *Largest = nullptr, Found = 0, AtEnd = 0;
  MPI_Comm_get_attr(World, LargestTagKey, static_cast<void *>(&Largest), &Found);
  TheService = {true, 0, *Largest, {}};
  MPI_Comm_create_keyval(NoCopy, closeOffice, &TheService.Key, nullptr);
  // MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF.
  auto Finish = [](Handle, int, void *, void *) { return freeLeaving(true), 0; };
  MPI_Comm_create_keyval(NoCopy, Finish, &AtEnd, nullptr);
  MPI_Comm_set_attr(Self, AtEnd, nullptr);
}

static Office &officeOf(Handle Comm) {
  if (!TheService.Open)
    openService();
  Office *O = nullptr;
  int Found = 0;
  MPI_Comm_get_attr(Comm, TheService.Key, static_cast<void *>(&O), &Found);
  if (!Found)
    MPI_Comm_set_attr(Comm, TheService.Key, O = allocate<Office>(1));
  return *O;
}

Letter *Letter::create(size_t Size) {
  auto *L = allocate<Letter>(1, Size * sizeof(double));
  L->Size = Size;
  return L;
}

uint32_t countMessage(Handle Comm, int Peer, int Tag, bool Outgoing) {
  Counter **Link = &officeOf(Comm).Counters[(31U * Peer + Tag) % Buckets];
  if (Tag == TheService.Tag)
    __adpass_fail("derivatives travel with the tag MPI_TAG_UB; give the message another");
  while (*Link && ((*Link)->Peer != Peer || (*Link)->Tag != Tag))
    Link = &(*Link)->Next;
  if (!*Link)
    *(*Link = allocate<Counter>(1)) = {nullptr, Peer, Tag, {}};
  return (*Link)->Messages[Outgoing]++;
}

uint32_t checkOf(Numbers Primal, size_t Size) {
  if (!Primal.Data)
    failForBottom();
  const Array<double> Row(Size);
  Primal.read(Row.Data, Size);
  uint64_t Hash = 0;
  for (size_t I = 0; I < Size; ++I)
    Hash += __builtin_bit_cast(uint64_t, Row.Data[I]) * (2 * I + 1);
  return static_cast<uint32_t>(Hash ^ Hash >> 32);
}

void post(Handle Comm, Label About, bool IsAdjoint, Letter *L) {
  freeLeaving(false);
  L->About = About;
  L->IsAdjoint = IsAdjoint;
  MPI_Isend(&L->About, static_cast<int>(SentHeader / sizeof(double) + L->Size), OfDouble,
            About.Peer, TheService.Tag, Comm, &L->Request);
  TheService.Leaving.push(L);
}

static Letter *accept(Handle Comm, Status &Found) {
  int Doubles = 0;
  MPI_Get_count(&Found, OfDouble, &Doubles);
  Letter *L = Letter::create(Doubles - SentHeader / sizeof(double));
  MPI_Recv(&L->About, Doubles, OfDouble, Found.Source, TheService.Tag, Comm, &Found);
  L->About.Peer = Found.Source;
  return L;
}

static Letter *awaitLetter(Handle Comm, Label About) {
  const double Start = MPI_Wtime();
  Status Next;
  for (int Found = 0, Told = 0;;) {
    MPI_Iprobe(About.Peer, TheService.Tag, Comm, &Found, &Next);
    if (Found)
      return accept(Comm, Next);
    if (!Told && MPI_Wtime() - Start > Patience)
      Told = fprintf(stderr,
                     "ADPass: still waiting for the derivative of a message with tag %d from rank "
                     "%d. Both of its ends must be under requests of the same mode.\n",
                     About.Tag, About.Peer);
  }
}

Letter *collect(Handle Comm, Label About, bool IsAdjoint) {
  Queue &Early = officeOf(Comm).Early;
  for (Letter *Previous = nullptr, *L = Early.First;; Previous = L, L = L->Next) {
    if (!L)
      Early.push(L = awaitLetter(Comm, About));
    if (L->About.Peer != About.Peer || L->About.Tag != About.Tag ||
        L->About.Which.Number != About.Which.Number || L->IsAdjoint != IsAdjoint)
      continue;
    if (L->About.Which.Check != About.Which.Check)
      __adpass_fail("a message of numbers has had one end under a request and the other outside; "
                    "put both under requests, or neither");
    return Early.remove(L, Previous);
  }
}

int probe(int Source, int Tag, Handle Comm, Status *Found) {
  for (Queue &Early = officeOf(Comm).Early;; Early.push(accept(Comm, *Found)))
    if (const int Error = MPI_Probe(Source, Tag, Comm, Found);
        Error || Found->Tag != TheService.Tag)
      return Error;
}

} // namespace adpass::runtime
