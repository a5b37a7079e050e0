// What the kernel knows of the address space.
#pragma once

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

namespace adpass::runtime {

inline bool isMapped(uintptr_t Address) {
  const int Saved = errno;
  const uintptr_t Page = Address - Address % getpagesize();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const bool Mapped = msync(reinterpret_cast<void *>(Page), 1, MS_ASYNC) == 0;
  errno = Saved;
  return Mapped;
}

} // namespace adpass::runtime
