// The tape of split mode. It owns its memory, since a program may use its tapes in any order.

#include "common/Tape.h"

namespace adpass::runtime {

/// A tape starts with this much room.
constexpr size_t FirstBytes = 256;

static SplitHeader &headerOf(Tape *T) { return *reinterpret_cast<SplitHeader *>(T + 1); }

/// A reverse sweep reads a device thread's indices again. Any host thread will do.
static uint64_t thisThread() {
  uint64_t Hash = 0;
#ifdef __NVPTX__
#define AXES(Name)                                                                                 \
  __nvvm_read_ptx_sreg_##Name##_x(), __nvvm_read_ptx_sreg_##Name##_y(),                            \
      __nvvm_read_ptx_sreg_##Name##_z()
  const int Place[] = {AXES(tid), AXES(ntid), AXES(ctaid), AXES(nctaid)};
#pragma unroll
  for (const int Number : Place)
    Hash = Hash * 0x9e3779b97f4a7c15 + Number;
#endif
  return Hash;
}

/// The first \p Bytes are the tape itself, its header, and zeros.
ADPASS_API Tape *__adpass_split_open(size_t Bytes, uint64_t Key, void (*Reverse)(void *, void *)) {
  auto *T = static_cast<Tape *>(__builtin_malloc(Bytes + FirstBytes));
  if (!T)
    failForTape();
  __builtin_memset(static_cast<void *>(T), 0, Bytes);
  __adpass_tape_open(T, Bytes - TapeBytes + FirstBytes);
  T->Top += Bytes - TapeBytes;
  headerOf(T) = {nullptr, Reverse, Key, thisThread()};
  return T;
}

ADPASS_API void __adpass_split_check(Tape *T, uint64_t Key) {
  if (!T || headerOf(T).Key != Key)
    __adpass_fail("the reverse half needs an unused tape from a first half with the same function "
                  "and markers");
  if (headerOf(T).Thread != thisThread())
    __adpass_fail("both halves of a request must be made by the same thread of the same grid");
}

/// The first half notes a \p Shadow, and the \p Second must have the same.
ADPASS_INLINE void __adpass_split_bind(void **Noted, void *Shadow, uint32_t Second) {
  if (Second && *Noted != Shadow)
    __adpass_fail("both halves of a request must be given the same shadows");
  *Noted = Shadow;
}

ADPASS_API void __adpass_split_reverse(Tape *T) { headerOf(T).Reverse(T, headerOf(T).Frame); }

ADPASS_API void __adpass_split_close(Tape *T) {
  __adpass_tape_run_deferred(T);
  __adpass_tape_close(T);
  static_cast<volatile uint64_t &>(headerOf(T).Key) = 0;
  __builtin_free(T);
}

} // namespace adpass::runtime
