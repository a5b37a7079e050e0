// How derivatives get from one process to another.
//
// Both ends count the messages of numbers that pass between them with each tag, and a derivative
// names its message by that count. It is copied and sent without waiting, so only collecting can
// block. The reverse sweep therefore waits for a receive's adjoint only where it undoes the send,
// which came first: a program that doesn't deadlock has a reverse that doesn't.
//
// Derivatives use the program's communicator, with its largest tag. A copy of the communicator
// would need all of its processes to be in the request.
#pragma once

#include "mpi/Numbers.h"

namespace adpass::runtime {

/// Tells a message from the others with its tag and its two ends. The check is a hash of its
/// numbers, by which the two ends notice if they have counted differently.
struct Ticket {
  uint32_t Number, Check;
};

struct Label {
  int Peer, Tag;
  Ticket Which;
};

/// A derivative. Its numbers follow it.
struct Letter {
  Letter *Next;
  Handle Request;
  size_t Size;
  // From here on it is sent.
  Label About;
  uint64_t IsAdjoint;

  static Letter *create(size_t Size);
  double *row() { return reinterpret_cast<double *>(this + 1); }
};

/// Counts one more message to or from \p Peer, and returns its number.
uint32_t countMessage(Handle Comm, int Peer, int Tag, bool Outgoing);
uint32_t checkOf(Numbers Primal, size_t Size);

/// Sends \p L, and frees it when it has gone.
void post(Handle Comm, Label About, bool IsAdjoint, Letter *L);
/// Waits for a letter, which the caller frees.
Letter *collect(Handle Comm, Label About, bool IsAdjoint);

/// MPI_Probe for the program's own messages.
int probe(int Source, int Tag, Handle Comm, Status *Found);

} // namespace adpass::runtime
