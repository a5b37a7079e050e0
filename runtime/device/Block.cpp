// What a block does as a whole: at its start and at its end.

#include "device/Threads.h"

using namespace adpass::runtime;

/// The threads of a block share out the clearing of \p Bytes, which start on a word.
ADPASS_INLINE void __adpass_block_clear(char *Memory, unsigned Bytes) {
  for (unsigned Word = threadInBlock(); Word < Bytes / 4; Word += threadsInBlock())
    reinterpret_cast<uint32_t *>(Memory)[Word] = 0;
  for (unsigned At = Bytes & ~3U; At < Bytes && !threadInBlock(); ++At)
    Memory[At] = 0;
}

ADPASS_INLINE void __adpass_block_publish(void **Shared, void *Pointer) {
  if (!threadInBlock())
    *Shared = Pointer;
}

/// Waits for the whole block. Returns the lanes of its first warp to them, and zero to the others.
ADPASS_INLINE unsigned __adpass_block_gather() {
  __nvvm_barrier_sync(0);
  return threadInBlock() < 32 ? __nvvm_vote_ballot_sync(WholeWarp, true) : 0;
}

/// Counts the calling lanes as finished. Returns them if they are the block's last, or else zero.
ADPASS_INLINE unsigned __adpass_block_arrive(unsigned *Finished) {
  const unsigned Lanes = __nvvm_activemask();
  // The back end drops the ordering of an atomic addition, so the fences are spelled out.
  __nvvm_membar_cta();
  __nvvm_bar_warp_sync(Lanes);
  const bool IsLast =
      lane() == static_cast<unsigned>(__builtin_ctz(Lanes)) &&
      __scoped_atomic_add_fetch(Finished, __builtin_popcount(Lanes), __ATOMIC_RELAXED,
                                __MEMORY_SCOPE_WRKGRP) == threadsInBlock();
  if (!__nvvm_vote_any_sync(Lanes, IsLast))
    return 0;
  __nvvm_membar_cta();
  return Lanes;
}

/// Gives the block \p Bytes of zeros from the heap, and their address in \p Shared.
ADPASS_INLINE void __adpass_block_take(char **Shared, unsigned Bytes) {
  if (!threadInBlock() && !(*Shared = static_cast<char *>(__builtin_malloc(Bytes + 1))))
    __adpass_fail("out of device heap for the shadow of shared memory; raise "
                  "cudaLimitMallocHeapSize");
  __syncthreads();
  __adpass_block_clear(*Shared, Bytes);
}

/// The same from the dynamic shared memory at \p Start, which is cut into parts of \p Bytes.
ADPASS_INLINE void __adpass_block_place(char **Shared, unsigned Bytes, char *Start, unsigned Part) {
  char *Memory = Start + static_cast<size_t>(Part) * Bytes;
  if (!threadInBlock())
    *Shared = Memory;
  __adpass_block_clear(Memory, Bytes);
}

ADPASS_INLINE void __adpass_block_give_back(char **Shared, unsigned Last) {
  if (!(Last & lanesBelow()))
    __builtin_free(*Shared);
}
