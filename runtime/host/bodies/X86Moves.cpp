// x86's vector intrinsics that move floats between lanes, or to and from memory.

#ifdef __AVX512F__
#include "X86.h"

namespace adpass::runtime::x86 {

/// The lanes of \p Mask as integers. Only their signs matter.
template <class V> static auto signsOf(V Mask) {
  return __builtin_bit_cast(decltype(Mask < V{}), held(Mask));
}

#define BLEND(Name, V) BODY(Name, V, (V A, V B, V Mask), signsOf(Mask) < 0 ? B : A)
BLEND("sse41.blendvps", F4)
BLEND("sse41.blendvpd", D2)
BLEND("avx.blendv.ps.256", F8)
BLEND("avx.blendv.pd.256", D4)

/// From the top, \p Control has a lane of \p B, the lane of \p A that it replaces, and the lanes to
/// clear.
static F4 insert(F4 A, F4 B, unsigned char Control) {
  const F4 Inserted = build<F4>([&](int) { return B[Control >> 6]; });
  return masked(F4{}, masked(Inserted, A, 1 << (Control >> 4 & 3)), Control);
}
BODY("sse41.insertps", F4, (F4 A, F4 B, char Control), insert(A, B, Control))

template <class V, class Indices> static V permute(V A, Indices From) {
  return build<V>([&](int I) { return A[From[I] & (Lanes<V> - 1)]; });
}

/// An index counts in floats, even if the lanes are doubles.
template <class V, class Indices> static V permuteGroups(V A, Indices From) {
  constexpr int Group = GroupLanes<V>;
  return build<V>([&](int I) { return A[I - I % Group + (From[I] & 3) / (4 / Group)]; });
}

#define PERMUTE(Name, V, Indices) BODY(Name, V, (V A, Indices From), permute(A, From))
PERMUTE("avx2.permps", F8, I8)
PERMUTE("avx512.permvar.sf.512", F16, I16)
PERMUTE("avx512.permvar.df.256", D4, L4)
PERMUTE("avx512.permvar.df.512", D8, L8)

#define PERMUTES(Set, Form, Width, V, Indices)                                                     \
  BODY(Set ".vpermilvar." Form, V, (V A, Indices From), permuteGroups(A, From))                    \
  BODY("avx512.vpermi2var." Form Width, V, (V A, Indices From, V B),                               \
       (From & Lanes<V>) == 0 ? permute(A, From) : permute(B, From))
PERMUTES("avx", "ps", ".128", F4, I4)
PERMUTES("avx", "pd", ".128", D2, L2)
PERMUTES("avx", "ps.256", "", F8, I8)
PERMUTES("avx", "pd.256", "", D4, L4)
PERMUTES("avx512", "ps.512", "", F16, I16)
PERMUTES("avx512", "pd.512", "", D8, L8)

/// A lane in memory, where these instructions ask for no alignment.
template <class V> struct [[gnu::packed]] Cell {
  Lane<V> Value;
};

// A lane that is masked off must not touch memory.
template <class V, class Signs> static V load(const Cell<V> *From, Signs Mask) {
  return build<V>([&](int I) { return Mask[I] < 0 ? From[I].Value : 0; });
}

template <class V, class Signs> static void store(Cell<V> *To, Signs Mask, V A) {
  forLanes<Lanes<V>>([&](int I) {
    if (Mask[I] < 0)
      To[I].Value = A[I];
  });
}

#define MASKED_ACCESSES(Form, V, Signs)                                                            \
  BODY("avx.maskload." Form, V, (const Cell<V> *From, Signs Mask), load(From, Mask))               \
  BODY("avx.maskstore." Form, void, (Cell<V> * To, Signs Mask, V A), store(To, Mask, A))
MASKED_ACCESSES("ps", F4, I4)
MASKED_ACCESSES("pd", D2, L2)
MASKED_ACCESSES("ps.256", F8, I8)
MASKED_ACCESSES("pd.256", D4, L4)

template <class V, class Indices>
static V gather(V Rest, const char *Base, Indices From, V Mask, long Scale) {
  constexpr int Count = Lanes<V> < Lanes<Indices> ? Lanes<V> : Lanes<Indices>;
  const auto Signs = signsOf(Mask);
  return build<V, Count>([&](int I) {
    return Signs[I] < 0 ? reinterpret_cast<const Cell<V> *>(Base + From[I] * Scale)->Value
                        : Rest[I];
  });
}

#define GATHER(Form, V, Indices)                                                                   \
  BODY("avx2.gather." Form, V, (V Rest, const char *Base, Indices From, V Mask, char Scale),       \
       gather(Rest, Base, From, Mask, Scale))
GATHER("d.ps", F4, I4)
GATHER("d.pd", D2, I4)
GATHER("q.ps", F4, L2)
GATHER("q.pd", D2, L2)
GATHER("d.ps.256", F8, I8)
GATHER("d.pd.256", D4, I4)
GATHER("q.ps.256", F4, L4)
GATHER("q.pd.256", D4, L4)

} // namespace adpass::runtime::x86
#endif
