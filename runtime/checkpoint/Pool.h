// Memory that a checkpointed loop allocates, and may keep from one trip to another.
//
// The adjoints that one stretch leaves for the one before lie in the shadows of such blocks, so a
// replay must get the addresses that the first run had. No block is freed until the request ends.
// Instead it serves again, in a later stretch, for the same call and size.
#pragma once

#include "checkpoint/Containers.h"
#include "common/Tape.h"

namespace adpass::runtime {

class Pool {
public:
  /// A block that is free to serve again, or null.
  void *reuse(uint64_t Site, size_t Size);
  /// Notes a block that is new or reused.
  void add(void *Memory, uint64_t Site, size_t Size);
  /// Takes back \p Memory, and returns the tape on which to defer its free. Null if it is unknown.
  Tape *recycle(void *Memory);

  /// Lets the blocks that were taken back serve again.
  void endStretch();
  void close();

  size_t Bytes = 0;

private:
  struct Block;
  struct Kind;

  Table Blocks, Kinds;
  Block *Returned = nullptr;
};

} // namespace adpass::runtime
