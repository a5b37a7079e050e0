#include "common/Platform.h"

extern "C" [[noreturn]] void __assertfail(const char *Message, const char *File, unsigned Line,
                                          const char *Function, size_t CharSize);

// A failed assertion prints its message and fails the launch. What printf holds is lost in a trap.
ADPASS_API void __adpass_fail(const char *Message) {
  __assertfail(Message, "ADPass", 0, "derivative", 1);
}

namespace adpass::runtime {

/// The device's allocator is slow, and its heap is shared by every thread, so chunks are large but
/// stop growing early.
constexpr size_t SmallestChunk = 2048, LargestGrowth = size_t{64} << 10;

Chunk *acquireChunk(size_t Needed, const Chunk *Previous) {
  size_t Wanted = Previous ? 2 * Previous->Bytes : SmallestChunk;
  Wanted = Wanted < LargestGrowth ? Wanted : LargestGrowth;
  return allocateChunk(Wanted > Needed ? Wanted : Needed);
}

void releaseChunks(Chunk *Last) { freeChunks(Last); }

} // namespace adpass::runtime
