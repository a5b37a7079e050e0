// x86's vector intrinsics that have no derivative: roundings, conversions to integers, and tests.

#ifdef __AVX512F__
#include "X86.h"

namespace adpass::runtime::x86 {

template <class V> static V round(V A, int Mode) {
  if (Mode & 4)
    return __builtin_elementwise_nearbyint(A);
  if (Mode & 2)
    return Mode & 1 ? __builtin_elementwise_trunc(A) : __builtin_elementwise_ceil(A);
  return Mode & 1 ? __builtin_elementwise_floor(A) : __builtin_elementwise_roundeven(A);
}
BODY("sse41.round.ps", F4, (F4 A, int Mode), round(A, Mode))
BODY("sse41.round.pd", D2, (D2 A, int Mode), round(A, Mode))
BODY("avx.round.ps.256", F8, (F8 A, int Mode), round(A, Mode))
BODY("avx.round.pd.256", D4, (D4 A, int Mode), round(A, Mode))
BODY("sse41.round.ss", F4, (F4 A, F4 B, int Mode), withFirst(A, round(B[0], Mode)))
BODY("sse41.round.sd", D2, (D2 A, D2 B, int Mode), withFirst(A, round(B[0], Mode)))

/// The high half of \p Mode is the number of fractional bits to keep. A huge number has none.
template <class V> static V roundScaled(V A, int Mode) {
  const Lane<V> Scale = 1 << (Mode >> 4 & 15), Huge = 0x1p53;
  return __builtin_elementwise_abs(A) < Huge ? round(A * Scale, Mode) / Scale : A;
}
#define ROUND_SCALED(Form, V, ...)                                                                 \
  BODY("avx512.mask.rndscale." Form, V, (V A, int Mode, V Rest, __VA_ARGS__),                      \
       masked(roundScaled(held(A), Mode), Rest, Mask))
ROUND_SCALED("ps.128", F4, char Mask)
ROUND_SCALED("ps.256", F8, char Mask)
ROUND_SCALED("ps.512", F16, short Mask, int)
ROUND_SCALED("pd.128", D2, char Mask)
ROUND_SCALED("pd.256", D4, char Mask)
ROUND_SCALED("pd.512", D8, char Mask, int)

#define UNARY_STEP(Name, Result, V) BODY(Name, Result, (V A), intrinsic(held(A)))
#define CONVERSIONS(Convert)                                                                       \
  UNARY_STEP("sse." Convert "ss2si", int, F4)                                                      \
  UNARY_STEP("sse." Convert "ss2si64", long long, F4)                                              \
  UNARY_STEP("sse2." Convert "sd2si", int, D2)                                                     \
  UNARY_STEP("sse2." Convert "sd2si64", long long, D2)                                             \
  UNARY_STEP("sse2." Convert "ps2dq", I4, F4)                                                      \
  UNARY_STEP("sse2." Convert "pd2dq", I4, D2)                                                      \
  UNARY_STEP("avx." Convert ".ps2dq.256", I8, F8)                                                  \
  UNARY_STEP("avx." Convert ".pd2dq.256", I4, D4)
CONVERSIONS("cvt")
CONVERSIONS("cvtt")

#define MASKED_CONVERSIONS(Form, Result, V, Bits)                                                  \
  BODY("avx512.mask.cvt" Form, Result, (V A, Result Rest, Bits Mask, int Mode),                    \
       ROUNDED(Mode, held(A), Rest, Mask))                                                         \
  BODY("avx512.mask.cvtt" Form, Result, (V A, Result Rest, Bits Mask, int Mode),                   \
       Mode == 8 ? intrinsic(held(A), Rest, Mask, 8) : intrinsic(held(A), Rest, Mask, 4))
MASKED_CONVERSIONS("ps2dq.512", I16, F16, short)
MASKED_CONVERSIONS("pd2dq.512", I8, D8, char)

UNARY_STEP("sse.movmsk.ps", int, F4)
UNARY_STEP("sse2.movmsk.pd", int, D2)
UNARY_STEP("avx.movmsk.ps.256", int, F8)
UNARY_STEP("avx.movmsk.pd.256", int, D4)

#define TEST(Name, V) BODY(Name, int, (V A, V B), intrinsic(held(A), held(B)))
#define SIGN_TESTS(Form, V)                                                                        \
  TEST("avx.vtestz." Form, V) TEST("avx.vtestc." Form, V) TEST("avx.vtestnzc." Form, V)
SIGN_TESTS("ps", F4)
SIGN_TESTS("pd", D2)
SIGN_TESTS("ps.256", F8)
SIGN_TESTS("pd.256", D4)

#define COMPARISONS(Relation)                                                                      \
  TEST("sse.comi" Relation ".ss", F4)                                                              \
  TEST("sse.ucomi" Relation ".ss", F4)                                                             \
  TEST("sse2.comi" Relation ".sd", D2)                                                             \
  TEST("sse2.ucomi" Relation ".sd", D2)
COMPARISONS("eq")
COMPARISONS("neq")
COMPARISONS("lt")
COMPARISONS("le")
COMPARISONS("gt")
COMPARISONS("ge")

/// Two bits of \p Predicate choose among ==, <, <= and unordered. The third negates the answer, and
/// the fourth negates it for a NaN.
template <class T> static bool holds(T A, T B, int Predicate) {
  const int Relation = Predicate & 3;
  const bool Negated = Predicate & 4;
  if (__builtin_isunordered(A, B))
    return (Relation == 3) ^ Negated ^ bool(Predicate & 8);
  return (Relation == 0 ? A == B : Relation == 1 ? A < B : Relation == 2 && A <= B) ^ Negated;
}
BODY("sse.cmp.ss", F4, (F4 A, F4 B, char Predicate),
     withFirst(A, __builtin_bit_cast(float, holds(A[0], B[0], Predicate) ? -1 : 0)))
BODY("sse2.cmp.sd", D2, (D2 A, D2 B, char Predicate),
     withFirst(A, __builtin_bit_cast(double, holds(A[0], B[0], Predicate) ? -1LL : 0)))

// Shifts by a constant take a float's exponent out, or put one in.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SHIFTS(Set, Form, V, Unsigned)                                                             \
  BODY(Set ".psrli." Form, V, (V A, unsigned N),                                                   \
       N < 8 * sizeof(Unsigned) ? V(Vector<Unsigned, Lanes<V>>(A) >> N) : V{})                     \
  BODY(Set ".pslli." Form, V, (V A, unsigned N),                                                   \
       N < 8 * sizeof(Unsigned) ? V(Vector<Unsigned, Lanes<V>>(A) << N) : V{})
// NOLINTEND(bugprone-macro-parentheses)
SHIFTS("sse2", "d", I4, uint32_t)
SHIFTS("sse2", "q", L2, uint64_t)
SHIFTS("avx2", "d", I8, uint32_t)
SHIFTS("avx2", "q", L4, uint64_t)
SHIFTS("avx512", "d.512", I16, uint32_t)
SHIFTS("avx512", "q.512", L8, uint64_t)

} // namespace adpass::runtime::x86
#endif
