#include "common/Copy.h"

namespace adpass::runtime {

/// Calls \p Visit with the offset, the count and the kind of each run within \p Bytes.
template <class Visitor>
static void forEachRun(const Layout *L, size_t Bytes, bool Descending, Visitor Visit) {
  auto Clip = [&](size_t Offset, size_t Count, Scalar Kind) {
    const size_t Size = sizeOf(Kind), Room = Offset < Bytes ? Bytes - Offset : 0;
    if (Room < Count * Size && Room % Size && Kind != Scalar::Pointer)
      __adpass_fail("a copy ends in the middle of a number, which reverse mode can't undo");
    Visit(Offset, Room < Count * Size ? Room / Size : Count, Kind);
  };
  const Run *All = Runs{L}.begin();
  if (L->NumRuns == 1 && !L->Prefix && L->Period == sizeOf(All->Kind))
    return Clip(0, (Bytes + L->Period - 1) / L->Period, All->Kind);

  // The first round has the runs of the prefix as well.
  const bool Repeats = L->NumRuns && L->Period && All[L->NumRuns - 1].Offset >= L->Prefix;
  const size_t Rounds = Repeats && Bytes > L->Prefix ? (Bytes - L->Prefix - 1) / L->Period + 1 : 1;
  for (size_t I = 0; I < Rounds; ++I)
    for (size_t J = 0; J < L->NumRuns; ++J) {
      const size_t Round = Descending ? Rounds - 1 - I : I;
      const Run &R = All[Descending ? L->NumRuns - 1 - J : J];
      if (!Round || R.Offset >= L->Prefix)
        Clip(R.Offset + Round * L->Period, R.Count, R.Kind);
    }
}

template <class T> static void moveAdjoints(char *Dest, char *Source, size_t Count) {
  auto Move = [&](size_t I) {
    T Adjoint;
    __builtin_memcpy(&Adjoint, Dest + I * sizeof(T), sizeof(T));
    __builtin_memset(Dest + I * sizeof(T), 0, sizeof(T));
    addToShadow(Source + I * sizeof(T), Adjoint);
  };
  if (Dest < Source)
    for (size_t I = Count; I--;)
      Move(I);
  else
    for (size_t I = 0; I < Count; ++I)
      Move(I);
}

ADPASS_API void __adpass_copy_pointers(const Layout *L, char *Dest, char *Source, size_t Bytes) {
  forEachRun(L, Bytes, Dest > Source, [&](size_t Offset, size_t Count, Scalar Kind) {
    if (Kind == Scalar::Pointer)
      __builtin_memmove(Dest + Offset, Source + Offset, Count * sizeof(void *));
  });
}

/// Makes the pointers of \p Primal their own shadows.
ADPASS_API void __adpass_adopt_pointers(const Layout *L, char *Shadow, char *Primal, size_t Bytes) {
  __adpass_copy_pointers(L, Shadow, Primal, Bytes);
}

ADPASS_API void __adpass_copy_adjoint(const Layout *L, char *Dest, char *Source, size_t Bytes) {
  // Where the two overlap, this goes against the direction of a memmove.
  forEachRun(L, Bytes, Dest < Source, [&](size_t Offset, size_t Count, Scalar Kind) {
    if (Kind == Scalar::Float)
      moveAdjoints<float>(Dest + Offset, Source + Offset, Count);
    else if (Kind == Scalar::Double)
      moveAdjoints<double>(Dest + Offset, Source + Offset, Count);
    else if (Kind == Scalar::LongDouble)
      moveAdjoints<long double>(Dest + Offset, Source + Offset, Count);
  });
}

ADPASS_API void __adpass_zero_adjoint(const Layout *L, char *Dest, char *, size_t Bytes) {
  forEachRun(L, Bytes, false, [&](size_t Offset, size_t Count, Scalar Kind) {
    if (Kind != Scalar::Pointer)
      __builtin_memset(Dest + Offset, 0, Count * sizeOf(Kind));
  });
}

} // namespace adpass::runtime
