// What reverse mode does for a copy or a fill, given the layout of the bytes.
#pragma once

#include "common/Halves.h"

namespace adpass::runtime {

struct Runs {
  const Layout *L;

  const Run *begin() const { return reinterpret_cast<const Run *>(L + 1); }
  const Run *end() const { return begin() + L->NumRuns; }
};

/// Calls \p Visit with a zero of the type that \p Kind names, unless that is a pointer.
template <class Visitor> void withNumber(Scalar Kind, Visitor Visit) {
  switch (Kind) {
  case Scalar::Pointer:
    return;
  case Scalar::Float:
    return Visit(0.0F);
  case Scalar::Double:
    return Visit(0.0);
  case Scalar::LongDouble:
    return Visit(0.0L);
  case Scalar::Half:
    return Visit(Half{});
  case Scalar::BFloat:
    return Visit(BFloat{});
  }
}

inline size_t sizeOf(Scalar Kind) {
  size_t Size = sizeof(void *);
  withNumber(Kind, [&](auto Zero) { Size = sizeof Zero; });
  return Size;
}

/// Calls \p Visit with the offset, the count and the kind of each run within \p Bytes.
template <class Visitor>
void forEachRun(const Layout *L, size_t Bytes, bool Descending, Visitor Visit) {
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

inline void addToShadow(char *Address, const char *Amount, Scalar Kind) {
  withNumber(Kind, [=](auto Number) {
    __builtin_memcpy(&Number, Amount, sizeof Number);
    addToShadow(Address, Number);
  });
}

/// Copies the shadow pointers, in the forward sweep.
ADPASS_API void __adpass_copy_pointers(const Layout *L, char *Dest, char *Source, size_t Bytes);
/// Moves the adjoints of \p Dest onto those of \p Source. The two may overlap.
ADPASS_API void __adpass_copy_adjoint(const Layout *L, char *Dest, char *Source, size_t Bytes);
/// Clears the adjoints of \p Dest, and leaves its shadow pointers.
ADPASS_API void __adpass_zero_adjoint(const Layout *L, char *Dest, char *, size_t Bytes);

} // namespace adpass::runtime
