// The receives of numbers that have begun under a request and not yet ended.
#pragma once

#include "mpi/Post.h"

namespace adpass::runtime {

/// The derivatives of a buffer in one direction.
struct Shadow {
  Shadow *Next;
  void *Data;
};

struct Receive {
  Receive *Next;
  Handle Request, Comm;
  Numbers Buffer; ///< Has a copy of the datatype, which the program may free before the end.
  Handle Type;
  Label About;
  bool Counted;
  size_t Size; ///< How many numbers came.
  Shadow *Shadows;
};

/// Notes a receive that MPI has just begun.
Receive *beginReceive(Handle Request, Numbers Buffer, int Source, int Tag, Handle Comm);

/// The receive that \p Request stands for, or null.
Receive *findReceive(Handle Request);

/// Notes that \p R has ended. Returns it.
Receive *endReceive(Receive *R, const Status &How);

void freeReceive(Receive *R);

} // namespace adpass::runtime
