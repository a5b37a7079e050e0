// What the bodies of x86's vector intrinsics share.
//
// Intrinsics that clang turns into generic IR, such as packed comparisons, need no body.
//
// The bodies need -mavx512f. Without it clang passes wide vectors in memory, even to a function
// with a target attribute, so the types aren't the intrinsics'. The plugin replaces the features
// with the caller's, so a derivative needs no more of the processor than its primal does.
#pragma once

#include "host/Follow.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists of parameters.
/// Defines the body of llvm.x86.Name. In its expression, `intrinsic` is the real one.
#define BODY(Name, Result, Parameters, ...)                                                        \
  namespace NUMBERED(body, __COUNTER__) {                                                          \
  Result intrinsic Parameters __asm__("llvm.x86." Name);                                           \
  Result body Parameters __asm__("__adpass_body_llvm.x86." Name);                                  \
  Result body Parameters { return __VA_ARGS__; }                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define NUMBERED(Name, Number) PASTE(Name, Number)
#define PASTE(A, B) A##B

/// Calls an intrinsic whose last operand is a rounding mode, which must be a literal.
#define ROUNDED(Mode, ...)                                                                         \
  ((Mode) == 8    ? intrinsic(__VA_ARGS__, 8)                                                      \
   : (Mode) == 9  ? intrinsic(__VA_ARGS__, 9)                                                      \
   : (Mode) == 10 ? intrinsic(__VA_ARGS__, 10)                                                     \
   : (Mode) == 11 ? intrinsic(__VA_ARGS__, 11)                                                     \
                  : intrinsic(__VA_ARGS__, 4))

namespace adpass::runtime::x86 {

template <class T, int N> using Vector = T __attribute__((vector_size(N * sizeof(T))));
using F4 = Vector<float, 4>;
using F8 = Vector<float, 8>;
using F16 = Vector<float, 16>;
using D2 = Vector<double, 2>;
using D4 = Vector<double, 4>;
using D8 = Vector<double, 8>;
using I4 = Vector<int, 4>;
using I8 = Vector<int, 8>;
using I16 = Vector<int, 16>;
using L2 = Vector<long long, 2>;
using L4 = Vector<long long, 4>;
using L8 = Vector<long long, 8>;

template <class V> using Lane = __remove_cvref(decltype(V{}[0]));
template <class V> constexpr int Lanes = sizeof(V) / sizeof(Lane<V>);
/// The lanes in 128 bits. Many instructions treat each such group by itself.
template <class V> constexpr int GroupLanes = 16 / sizeof(Lane<V>);

/// Calls \p Visit with 0 to N - 1. There is no loop, so each lane is a constant after inlining.
template <int N, class Visitor> static void forLanes(Visitor Visit) {
  if constexpr (N > 0) {
    forLanes<N - 1>(Visit);
    Visit(N - 1);
  }
}

/// The vector whose first \p N lanes are given by \p Make, and whose others are zero.
template <class V, int N = Lanes<V>, class Maker> static V build(Maker Make) {
  V Result{};
  forLanes<N>([&](int I) { Result[I] = Make(I); });
  return Result;
}

/// \p A with no derivative.
template <class V> static V held(V A) {
  return build<V>([&](int I) { return constant(A[I]); });
}

/// \p A with its first lane replaced, which is how a scalar instruction gives its result.
template <class V> static V withFirst(V A, Lane<V> First) {
  A[0] = First;
  return A;
}

/// The lanes of \p A that have a bit in \p Mask, and otherwise those of \p Rest.
template <class V> static V masked(V A, V Rest, unsigned Mask) {
  return build<V>([&](int I) { return Mask >> I & 1 ? A[I] : Rest[I]; });
}

} // namespace adpass::runtime::x86
