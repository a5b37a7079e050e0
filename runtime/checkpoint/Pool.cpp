#include "checkpoint/Pool.h"

namespace adpass::runtime {

struct Pool::Kind : Entry {
  using Entry::Entry;
  static uintptr_t key(uint64_t Site, size_t Size) { return Size << 16 | (Site & 0xffff); }

  Block *Spare = nullptr;
};

struct Pool::Block : Entry {
  Block(void *Memory, Kind *Of) : Entry(reinterpret_cast<uintptr_t>(Memory)), Of(Of) { revive(); }
  void revive() { __adpass_tape_open(&Fate, sizeof Room); }

  Kind *Of;
  Block *NextSpare = nullptr;
  Tape Fate; ///< Holds the program's own call to free the block, unless it is in use.
  char Room[4 * TapeAlignment];
};

void *Pool::reuse(uint64_t Site, size_t Size) {
  Kind *Wanted = Kinds.find<Kind>(Kind::key(Site, Size));
  Block *Found = Wanted ? Wanted->Spare : nullptr;
  if (!Found)
    return nullptr;
  Wanted->Spare = Found->NextSpare;
  Found->revive();
  return reinterpret_cast<void *>(Found->Key);
}

void Pool::add(void *Memory, uint64_t Site, size_t Size) {
  if (Blocks.find<Block>(reinterpret_cast<uintptr_t>(Memory)))
    return;
  Kind *Of = Kinds.find<Kind>(Kind::key(Site, Size));
  Of = Of ? Of : Kinds.insert(new Kind(Kind::key(Site, Size)));
  Blocks.insert(new Block(Memory, Of));
  Bytes += Size + sizeof(Block);
}

Tape *Pool::recycle(void *Memory) {
  Block *Found = Blocks.find<Block>(reinterpret_cast<uintptr_t>(Memory));
  if (!Found)
    return nullptr;
  Found->NextSpare = Returned;
  Returned = Found;
  return &Found->Fate;
}

void Pool::endStretch() {
  while (Block *Each = Returned) {
    Returned = Each->NextSpare;
    Each->NextSpare = Each->Of->Spare;
    Each->Of->Spare = Each;
  }
}

void Pool::close() {
  Blocks.drain<Block>([](Block *Each) {
    __adpass_tape_run_deferred(&Each->Fate);
    delete Each;
  });
  Kinds.drain<Kind>([](Kind *Each) { delete Each; });
}

} // namespace adpass::runtime
