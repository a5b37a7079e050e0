// Copies of memory that holds pointers, floats and doubles in turn, such as a union or an arena.
//
// The forward sweep looks at each word as it is copied, and leaves a Layout on the tape.
//
// - A pointer has an address in both the primal and the shadow. As a double it would be subnormal.
//   Two floats may look like an address, so where there may be floats it must also be mapped.
// - Where floats and doubles mix, the shadow of a float is -0.0 until it gets an adjoint.
// - Anything else counts as a number. An integer has no adjoint to move, so that does no harm.

#include "common/Copy.h"
#include "common/Tape.h"
#include "host/Pages.h"

namespace adpass::runtime {

constexpr uint32_t FloatTag = 0x80000000;

template <class T> static T read(const char *Address) {
  T Value;
  __builtin_memcpy(&Value, Address, sizeof Value);
  return Value;
}

static bool isAddress(const char *Word, bool MayBeFloats) {
  const auto Bits = read<uint64_t>(Word);
  return Bits && Bits != FloatTag && !(Bits >> 52) &&
         (!MayBeFloats || isMapped(Bits) || isMapped(Bits - 1));
}

static Scalar kindAt(uint64_t Possible, const char *Primal, const char *Shadow, size_t Left) {
  if (Left < sizeof(double))
    return Scalar::Float;
  if (Possible & Pointers && isAddress(Shadow, false) && isAddress(Primal, Possible & Floats))
    return Scalar::Pointer;
  const bool Tagged = read<uint32_t>(Shadow) == FloatTag || read<uint32_t>(Shadow + 4) == FloatTag;
  return Possible & Floats && (Tagged || !(Possible & Doubles)) ? Scalar::Float : Scalar::Double;
}

/// Calls \p Visit with each run of the \p Bytes at \p Primal.
template <class Visitor>
static void findRuns(uint64_t Possible, const char *Primal, const char *Shadow, size_t Bytes,
                     Visitor Visit) {
  Run Last = {};
  for (size_t At = 0; At + (Possible & Floats ? 4 : 8) <= Bytes; At += 8) {
    const Scalar Kind = kindAt(Possible, Primal + At, Shadow + At, Bytes - At);
    if (Last.Count && Last.Kind != Kind)
      Visit(Last);
    if (!Last.Count || Last.Kind != Kind)
      Last = {At, 0, Kind};
    Last.Count += Kind == Scalar::Float && Bytes - At >= 8 ? 2 : 1;
  }
  if (Last.Count)
    Visit(Last);
}

/// The layout of the \p Bytes that have been copied to \p Primal, whose source has \p Shadow.
ADPASS_API Layout *__adpass_find_layout(Tape *T, uint64_t Possible, const char *Primal,
                                        const char *Shadow, size_t Bytes) {
  size_t Count = 0;
  findRuns(Possible, Primal, Shadow, Bytes, [&](Run) { ++Count; });
  auto *L =
      static_cast<Layout *>(__adpass_tape_reserve(T, 1, sizeof(Layout) + Count * sizeof(Run)));
  *L = {Bytes, 0, 0};
  findRuns(Possible, Primal, Shadow, Bytes, [&](Run R) {
    if (L->NumRuns < Count)
      reinterpret_cast<Run *>(L + 1)[L->NumRuns++] = R;
  });
  return L;
}

/// Makes each pointer in \p Primal its own shadow.
ADPASS_API void __adpass_adopt_addresses(uint64_t Possible, char *Shadow, const char *Primal,
                                         size_t Bytes) {
  for (size_t At = 0; At + sizeof(void *) <= Bytes; At += sizeof(void *))
    if (isAddress(Primal + At, Possible & Floats))
      __builtin_memcpy(Shadow + At, Primal + At, sizeof(void *));
}

/// Readies the shadows of numbers for their adjoints, where no caller can have left a seed.
ADPASS_API void __adpass_reset_own_numbers(const Layout *L, char *Dest, char *, size_t Bytes) {
  forEachRun(L, Bytes, false, [&](size_t Offset, size_t Count, Scalar Kind) {
    if (Kind == Scalar::Float)
      for (size_t I = 0; I < Count; ++I)
        __builtin_memcpy(Dest + Offset + I * sizeof(float), &FloatTag, sizeof(float));
    else if (Kind != Scalar::Pointer)
      __builtin_memset(Dest + Offset, 0, Count * sizeOf(Kind));
  });
}

/// The same where one can: only what is left of shadow pointers is cleared.
ADPASS_API void __adpass_reset_numbers(const Layout *L, char *Dest, char *, size_t Bytes) {
  forEachRun(L, Bytes, false, [&](size_t Offset, size_t Count, Scalar Kind) {
    for (size_t At = Offset; At + 8 <= Offset + Count * sizeOf(Kind); At += 8)
      if (Kind != Scalar::Pointer && isAddress(Dest + At, Kind == Scalar::Float))
        __builtin_memset(Dest + At, 0, 8);
  });
}

/// A float has taken the first half of a \p Word. What is left of a shadow pointer in the second
/// might still make it an address.
ADPASS_API void __adpass_reset_half(const Layout *, char *Word, char *, size_t) {
  if (!(read<uint64_t>(Word) >> 52))
    __builtin_memset(Word + sizeof(float), 0, sizeof(float));
}

ADPASS_API void __adpass_clear_pointers(const Layout *L, char *Dest, char *, size_t Bytes) {
  forEachRun(L, Bytes, false, [&](size_t Offset, size_t Count, Scalar Kind) {
    if (Kind == Scalar::Pointer)
      __builtin_memset(Dest + Offset, 0, Count * sizeof(void *));
  });
}

} // namespace adpass::runtime
