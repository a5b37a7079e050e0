// x86's vector intrinsics that compute with floats.

#ifdef __AVX512F__
#include "X86.h"

namespace adpass::runtime::x86 {

// On a tie or a NaN, x86 returns the second operand.
#define EXTREMES(Set, Form, V)                                                                     \
  BODY(Set ".min." Form, V, (V A, V B), A < B ? A : B)                                             \
  BODY(Set ".max." Form, V, (V A, V B), A > B ? A : B)
EXTREMES("sse", "ps", F4)
EXTREMES("sse2", "pd", D2)
EXTREMES("avx", "ps.256", F8)
EXTREMES("avx", "pd.256", D4)
BODY("avx512.min.ps.512", F16, (F16 A, F16 B, int), A < B ? A : B)
BODY("avx512.max.ps.512", F16, (F16 A, F16 B, int), A > B ? A : B)
BODY("avx512.min.pd.512", D8, (D8 A, D8 B, int), A < B ? A : B)
BODY("avx512.max.pd.512", D8, (D8 A, D8 B, int), A > B ? A : B)
BODY("sse.min.ss", F4, (F4 A, F4 B), withFirst(A, A[0] < B[0] ? A[0] : B[0]))
BODY("sse.max.ss", F4, (F4 A, F4 B), withFirst(A, A[0] > B[0] ? A[0] : B[0]))
BODY("sse2.min.sd", D2, (D2 A, D2 B), withFirst(A, A[0] < B[0] ? A[0] : B[0]))
BODY("sse2.max.sd", D2, (D2 A, D2 B), withFirst(A, A[0] > B[0] ? A[0] : B[0]))

/// One lane of each pair. In each group, the pairs of \p A come before those of \p B.
template <int Which, class V> static V ofPairs(V A, V B) {
  constexpr int Group = GroupLanes<V>;
  return build<V>([&](int I) {
    const int From = I - I % Group + 2 * I % Group + Which;
    return I % Group < Group / 2 ? A[From] : B[From];
  });
}

template <class V> static V negateEven(V A) {
  return build<V>([&](int I) { return I % 2 ? A[I] : -A[I]; });
}

template <class V> static V fusedAddSub(V A, V B, V C) {
  return __builtin_elementwise_fma(A, B, negateEven(C));
}

#define SUMS(Set, Form, V)                                                                         \
  BODY(Set ".hadd." Form, V, (V A, V B), ofPairs<0>(A, B) + ofPairs<1>(A, B))                      \
  BODY(Set ".hsub." Form, V, (V A, V B), ofPairs<0>(A, B) - ofPairs<1>(A, B))                      \
  BODY(Set ".addsub." Form, V, (V A, V B), A + negateEven(B))                                      \
  BODY("fma.vfmaddsub." Form, V, (V A, V B, V C), fusedAddSub(A, B, C))
SUMS("sse3", "ps", F4)
SUMS("sse3", "pd", D2)
SUMS("avx", "ps.256", F8)
SUMS("avx", "pd.256", D4)

/// The high half of \p Control picks the products, and the low half the lanes that get their sum.
template <class V> static V dot(V A, V B, unsigned char Control) {
  constexpr int Group = GroupLanes<V>;
  const V Products = A * B;
  V Sums = build<V>([&](int I) { return Control >> (4 + I % Group) & 1 ? Products[I] : 0; });
  Sums = ofPairs<0>(Sums, Sums) + ofPairs<1>(Sums, Sums);
  if constexpr (Group == 4)
    Sums = ofPairs<0>(Sums, Sums) + ofPairs<1>(Sums, Sums);
  return build<V>([&](int I) { return Control >> I % Group & 1 ? Sums[I] : 0; });
}
BODY("sse41.dpps", F4, (F4 A, F4 B, char Control), dot(A, B, Control))
BODY("sse41.dppd", D2, (D2 A, D2 B, char Control), dot(A, B, Control))
BODY("avx.dp.ps.256", F8, (F8 A, F8 B, char Control), dot(A, B, Control))

template <class V> static V followLanes(V Value, V Model) {
  return build<V>([&](int I) { return follow(Value[I], Model[I]); });
}

template <class V> static V inverseRoot(V A) { return 1 / __builtin_elementwise_sqrt(A); }

// An approximation keeps the processor's value, and has the derivative of the true function.
BODY("sse.rcp.ps", F4, (F4 A), followLanes(intrinsic(held(A)), 1 / A))
BODY("sse.rsqrt.ps", F4, (F4 A), followLanes(intrinsic(held(A)), inverseRoot(A)))
BODY("avx.rcp.ps.256", F8, (F8 A), followLanes(intrinsic(held(A)), 1 / A))
BODY("avx.rsqrt.ps.256", F8, (F8 A), followLanes(intrinsic(held(A)), inverseRoot(A)))
BODY("sse.rcp.ss", F4, (F4 A), withFirst(A, follow(intrinsic(held(A))[0], 1 / A[0])))
BODY("sse.rsqrt.ss", F4, (F4 A), withFirst(A, follow(intrinsic(held(A))[0], inverseRoot(A[0]))))

#define APPROXIMATIONS(Form, V, Bits)                                                              \
  BODY("avx512.rcp14." Form, V, (V A, V Rest, Bits Mask),                                          \
       masked(followLanes(intrinsic(held(A), {}, -1), 1 / A), Rest, Mask))                         \
  BODY("avx512.rsqrt14." Form, V, (V A, V Rest, Bits Mask),                                        \
       masked(followLanes(intrinsic(held(A), {}, -1), inverseRoot(A)), Rest, Mask))
APPROXIMATIONS("ps.128", F4, char)
APPROXIMATIONS("ps.256", F8, char)
APPROXIMATIONS("ps.512", F16, short)
APPROXIMATIONS("pd.128", D2, char)
APPROXIMATIONS("pd.256", D4, char)
APPROXIMATIONS("pd.512", D8, char)

#define FUSED_ADD_SUB(Form, V)                                                                     \
  BODY("avx512.vfmaddsub." Form, V, (V A, V B, V C, int Mode),                                     \
       followLanes(ROUNDED(Mode, held(A), held(B), held(C)), fusedAddSub(A, B, C)))
FUSED_ADD_SUB("ps.512", F16)
FUSED_ADD_SUB("pd.512", D8)

BODY("sse2.cvtsd2ss", F4, (F4 A, D2 B), withFirst(A, B[0]))
BODY("sse2.cvtpd2ps", F4, (D2 A), F4{float(A[0]), float(A[1]), 0, 0})
BODY("avx.cvt.pd2.ps.256", F4, (D4 A), __builtin_convertvector(A, F4))
BODY("avx512.mask.cvtpd2ps.512", F8, (D8 A, F8 Rest, char Mask, int Mode),
     masked(followLanes(ROUNDED(Mode, held(A), F8{}, -1), __builtin_convertvector(A, F8)), Rest,
            Mask))
BODY("avx512.mask.cvtps2pd.512", D8, (F8 A, D8 Rest, char Mask, int),
     masked(__builtin_convertvector(A, D8), Rest, Mask))

} // namespace adpass::runtime::x86
#endif
