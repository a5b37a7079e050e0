#include "common/Copy.h"

namespace adpass::runtime {

template <class Mover>
static void moveEach(char *Dest, char *Source, size_t Count, size_t Size, Mover Move) {
  if (Dest < Source)
    for (size_t I = Count; I--;)
      Move(Dest + I * Size, Source + I * Size);
  else
    for (size_t I = 0; I < Count; ++I)
      Move(Dest + I * Size, Source + I * Size);
}

template <class T> static T take(char *Address) {
  T Taken;
  __builtin_memcpy(&Taken, Address, sizeof(T));
  __builtin_memset(Address, 0, sizeof(T));
  return Taken;
}

template <class T> static void moveAdjoints(char *Dest, char *Source, size_t Count) {
  moveEach(Dest, Source, Count, sizeof(T),
           [](char *From, char *To) { addToShadow(To, take<T>(From)); });
}

static void copyRuns(const Layout *L, char *Dest, char *Source, size_t Bytes, bool Pointers) {
  forEachRun(L, Bytes, Dest > Source, [&](size_t Offset, size_t Count, Scalar Kind) {
    if ((Kind == Scalar::Pointer) == Pointers)
      __builtin_memmove(Dest + Offset, Source + Offset, Count * sizeOf(Kind));
  });
}

ADPASS_API void __adpass_copy_pointers(const Layout *L, char *Dest, char *Source, size_t Bytes) {
  copyRuns(L, Dest, Source, Bytes, true);
}

/// The transpose of __adpass_copy_adjoint.
ADPASS_API void __adpass_copy_floats(const Layout *L, char *Dest, char *Source, size_t Bytes) {
  copyRuns(L, Dest, Source, Bytes, false);
}

/// Makes the pointers of \p Primal their own shadows.
ADPASS_API void __adpass_adopt_pointers(const Layout *L, char *Shadow, char *Primal, size_t Bytes) {
  __adpass_copy_pointers(L, Shadow, Primal, Bytes);
}

ADPASS_API void __adpass_copy_adjoint(const Layout *L, char *Dest, char *Source, size_t Bytes) {
  // Where the two overlap, this goes against the direction of a memmove.
  forEachRun(L, Bytes, Dest < Source, [&](size_t Offset, size_t Count, Scalar Kind) {
    withNumber(Kind, [=](auto Zero) {
      moveAdjoints<decltype(Zero)>(Dest + Offset, Source + Offset, Count);
    });
  });
}

#ifndef __NVPTX__
/// The same where other host threads add to the source's.
ADPASS_API void __adpass_copy_racing_adjoint(const Layout *L, char *Dest, char *Source,
                                             size_t Bytes) {
  forEachRun(L, Bytes, Dest < Source, [&](size_t Offset, size_t Count, Scalar Kind) {
    withNumber(Kind, [=](auto Zero) {
      using T = decltype(Zero);
      if constexpr (__is_same(T, float) || __is_same(T, double))
        moveEach(Dest + Offset, Source + Offset, Count, sizeof(T), [](char *From, char *To) {
          __atomic_fetch_add(reinterpret_cast<T *>(To), take<T>(From), __ATOMIC_RELAXED);
        });
      else
        __adpass_fail("a gradient that threads share and copy must be of floats or doubles");
    });
  });
}
#endif

/// The same for the labels of ad_join, which are the first four bytes of each number.
ADPASS_API void __adpass_copy_labels(const Layout *L, char *Dest, char *Source, size_t Bytes,
                                     uint32_t (*Join)(uint32_t, uint32_t)) {
  forEachRun(L, Bytes, Dest < Source, [&](size_t Offset, size_t Count, Scalar Kind) {
    if (Kind != Scalar::Pointer)
      moveEach(Dest + Offset, Source + Offset, Count, sizeOf(Kind), [&](char *From, char *To) {
        const auto Moved = take<uint32_t>(From), Label = Join(take<uint32_t>(To), Moved);
        __builtin_memcpy(To, &Label, sizeof Label);
      });
  });
}

ADPASS_API void __adpass_zero_adjoint(const Layout *L, char *Dest, char *, size_t Bytes) {
  forEachRun(L, Bytes, false, [&](size_t Offset, size_t Count, Scalar Kind) {
    if (Kind != Scalar::Pointer)
      __builtin_memset(Dest + Offset, 0, Count * sizeOf(Kind));
  });
}

} // namespace adpass::runtime
