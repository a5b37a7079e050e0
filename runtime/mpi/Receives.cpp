#include "mpi/Receives.h"

namespace adpass::runtime {

/// Oldest first. One for the whole program.
inline Receive *OpenReceives;

Receive *findReceive(Handle Request) {
  Receive *R = OpenReceives;
  while (R && R->Request != Request)
    R = R->Next;
  return R;
}

Receive *beginReceive(Handle Request, Numbers Buffer, int Source, int Tag, Handle Comm) {
  if (findReceive(Request))
    __adpass_fail(
        "a receive of numbers began under a request and ended outside; wait for it there");
  Receive **Link = &OpenReceives;
  while (*Link)
    Link = &(*Link)->Next;
  *Link = allocate<Receive>(1);
  **Link = {nullptr, Request, Comm, Buffer, Buffer.Type, {Source, Tag, {}}, false, 0, nullptr};
  if (Buffer.Type != OfDouble && Buffer.Type != OfFloat)
    MPI_Type_dup(Buffer.Type, &(*Link)->Buffer.Type);
  return *Link;
}

void freeReceive(Receive *R) {
  if (R->Buffer.Type != R->Type)
    MPI_Type_free(&R->Buffer.Type);
  __builtin_free(R);
}

/// Messages match receives in the order in which those began, whatever order they end in. So any
/// earlier receive that could have had the message of \p R has one already, and is counted first.
static void count(Receive &R, const Status &How) {
  for (Receive *Earlier = OpenReceives; Earlier != &R; Earlier = Earlier->Next) {
    const Label &Wants = Earlier->About;
    if (Earlier->Counted || Earlier->Comm != R.Comm || Wants.Tag != How.Tag ||
        (Wants.Peer != How.Source && Wants.Peer != AnySource))
      continue;
    Status Its;
    for (int Done = 0; !Done;)
      MPI_Request_get_status(Earlier->Request, &Done, &Its);
    count(*Earlier, Its);
  }
  int Bytes = 0;
  MPI_Get_count(&How, OfByte, &Bytes);
  R.Counted = true;
  R.Size = Numbers{nullptr, R.Buffer.Count, R.Buffer.Type}.size(Bytes);
  if (R.Size)
    R.About = {How.Source,
               How.Tag,
               {countMessage(R.Comm, How.Source, How.Tag, false), checkOf(R.Buffer, R.Size)}};
}

Receive *endReceive(Receive *R, const Status &How) {
  if (!R)
    return nullptr;
  if (!R->Counted)
    count(*R, How);
  Receive **Link = &OpenReceives;
  while (*Link != R)
    Link = &(*Link)->Next;
  *Link = R->Next;
  return R;
}

} // namespace adpass::runtime
