// Shadows for memory whose extent nothing tells: what global pointers and exceptions lead to.
//
// A window of the address space is shadowed by a mapping of the same size, whose pages are zeros
// that cost nothing until they are touched. It ends at pages that aren't mapped, so no object lies
// across its edge, and arithmetic on a shadow pointer works as on any other.

#include "common/Platform.h"
#include "host/Pages.h"

namespace adpass::runtime {

/// The least distance from the first address that is asked about to each end of its window. It
/// leaves room for the heap to grow.
constexpr uintptr_t Reach = uintptr_t{1} << 30;

struct Window {
  Window *Next;
  uintptr_t Start, Bytes;
  char *Shadow;
};

__attribute__((noinline, cold)) static Window *openWindow(uintptr_t Address) {
  const uintptr_t Middle = Address - Address % Reach;
  uintptr_t Below = Reach, Above = 2 * Reach;
  while (Below < Middle && isMapped(Middle - Below))
    Below *= 2;
  while (isMapped(Middle + Above))
    Above *= 2;
  const uintptr_t Start = Below < Middle ? Middle - Below : 0, Bytes = Middle + Above - Start;
  void *Shadow = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  auto *W = static_cast<Window *>(__builtin_malloc(sizeof(Window)));
  if (Shadow == MAP_FAILED || !W)
    __adpass_fail("out of address space for the shadow of global memory");
  *W = {nullptr, Start, Bytes, static_cast<char *>(Shadow)};
  return W;
}

ADPASS_API Window **__adpass_overlay_open() {
  auto **Windows = static_cast<Window **>(__builtin_calloc(1, sizeof(Window *)));
  if (!Windows)
    __adpass_fail("out of memory for a shadow");
  return Windows;
}

static void closeWindow(Window *W) {
  munmap(W->Shadow, W->Bytes);
  __builtin_free(W);
}

ADPASS_API char *__adpass_overlay(Window **Windows, char *Primal) {
  const auto Address = reinterpret_cast<uintptr_t>(Primal);
  while (Primal) {
    Window *W = __atomic_load_n(Windows, __ATOMIC_ACQUIRE);
    if (W && Address - W->Start < W->Bytes)
      return W->Shadow + (Address - W->Start);
    if (W) {
      Windows = &W->Next;
      continue;
    }
    // A pointer that leads nowhere, such as one that isn't set yet, is its own shadow.
    if (!isMapped(Address) && !isMapped(Address - 1))
      break;
    // Another thread of a team may be first.
    if (Window *New = openWindow(Address);
        !__atomic_compare_exchange_n(Windows, &W, New, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
      closeWindow(New);
  }
  return Primal;
}

ADPASS_API void __adpass_overlay_close(Window **Windows) {
  while (Window *W = Windows ? *Windows : nullptr) {
    *Windows = W->Next;
    closeWindow(W);
  }
  __builtin_free(static_cast<void *>(Windows));
}

} // namespace adpass::runtime
