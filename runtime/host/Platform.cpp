// Each thread keeps one chunk between requests, large enough for all that its last tape held, so a
// request that is repeated doesn't call the allocator.

#include "common/Platform.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

ADPASS_API void __adpass_fail(const char *Message) {
  fflush(stdout);
  fprintf(stderr, "ADPass: %s\n", Message);
  abort();
}

namespace adpass::runtime {

constexpr size_t SmallestChunk = size_t{64} << 10, LargestGrowth = size_t{256} << 20;
constexpr size_t LargestKept = size_t{1} << 30;

/// One for the whole program, however many of its files have a copy of the runtime.
struct Cache {
  pthread_once_t Once;
  pthread_key_t Key;
  bool Usable;
};
inline Cache SpareChunks = {PTHREAD_ONCE_INIT, 0, false};

/// Makes \p New the thread's spare chunk, and returns the one that it replaces.
static Chunk *exchangeSpare(Chunk *New) {
  // The destructor is libc's own, so it is still there if this code has been unloaded.
  pthread_once(&SpareChunks.Once,
               [] { SpareChunks.Usable = pthread_key_create(&SpareChunks.Key, free) == 0; });
  if (!SpareChunks.Usable)
    return New;
  auto *Old = static_cast<Chunk *>(pthread_getspecific(SpareChunks.Key));
  return pthread_setspecific(SpareChunks.Key, New) == 0 ? Old : New;
}

Chunk *acquireChunk(size_t Needed, const Chunk *Previous) {
  if (Chunk *Spare = Previous ? nullptr : exchangeSpare(nullptr)) {
    if (Spare->Bytes >= Needed)
      return Spare;
    free(Spare);
  }
  size_t Wanted = Previous ? 2 * Previous->Bytes : SmallestChunk;
  Wanted = Wanted < LargestGrowth ? Wanted : LargestGrowth;
  Chunk *C = Wanted > Needed ? allocateChunk(Wanted) : nullptr;
  return C ? C : allocateChunk(Needed);
}

Chunk *mergeChunks(Chunk *Last) {
  size_t Total = 0;
  for (const Chunk *C = Last; C; C = C->Previous)
    Total += C->Bytes;
  if (Last->Previous || Total > LargestKept) {
    freeChunks(Last);
    Last = Total > LargestKept ? nullptr : allocateChunk(Total);
  }
  return Last;
}

void releaseChunks(Chunk *Last) { free(exchangeSpare(mergeChunks(Last))); }

} // namespace adpass::runtime
