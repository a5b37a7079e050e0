// Additions that the lanes of a warp combine before they touch memory.
//
// A batch is N additions at constant offsets from one base. It may be made under divergence, so it
// works among whichever lanes arrive together.

#include "device/Atomics.h"
#include "device/Peers.h"

using namespace adpass::runtime;

/// The lanes whose number is a multiple of the power of two \p Width.
static constexpr unsigned multiplesOf(int Width) {
  return Width == 32 ? 1 : ~0U / ((1U << Width) - 1);
}

namespace {

template <class T, int N> struct Batch {
  char *Base;
  Vector<int, N> Offsets; ///< In ascending order. Those that are negative only fill it up.
  Vector<Wide<T>, N> Amounts;

  ALWAYS_INLINE void addOne(int I) const {
    if (Offsets[I] >= 0)
      add<T>(reinterpret_cast<T *>(Base + Offsets[I]), Amounts[I]);
  }

  /// Adds the \p Count amounts from \p I on, by as few of sm_90's vector atomics as will do.
  template <int Count> ALWAYS_INLINE void addVectors(int I) const {
    char *First = Base + Offsets[I];
    if constexpr (Count == 1) {
      addOne(I);
    } else if (Offsets[I + Count - 1] - Offsets[I] != 4 * (Count - 1) ||
               reinterpret_cast<uintptr_t>(First) % (4 * Count) || !__nvvm_isspacep_global(First)) {
      addVectors<Count / 2>(I);
      addVectors<Count / 2>(I + Count / 2);
    } else if constexpr (Count == 2) {
      asm volatile("red.add.v2.f32 [%0], {%1, %2};" ::"l"(First), "f"(Amounts[I]),
                   "f"(Amounts[I + 1])
                   : "memory");
    } else {
      asm volatile("red.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(First), "f"(Amounts[I]),
                   "f"(Amounts[I + 1]), "f"(Amounts[I + 2]), "f"(Amounts[I + 3])
                   : "memory");
    }
  }

  ALWAYS_INLINE void addEach(bool HasVectors) const {
    constexpr int Longest = !__is_same(T, float) ? 1 : N < 4 ? N : 4;
    if (HasVectors)
#pragma unroll
      for (int I = 0; I < N; I += Longest)
        addVectors<Longest>(I);
    else
#pragma unroll
      for (int I = 0; I < N; ++I)
        addOne(I);
  }

  /// Serves a whole warp whose halves or quarters each have one base, or else returns false. In
  /// each of the first rounds a lane hands half of its sums to its partner, so N sums take about N
  /// shuffles, and end in N lanes that add them with one instruction.
  ALWAYS_INLINE bool addFolded() {
    constexpr int Narrowest = N < 8 ? 8 : N;
    const char *Before =
        shuffle(Base, [](int Word) { return __nvvm_shfl_sync_up_i32(WholeWarp, Word, 1, 0); });
    const unsigned Starts =
        __nvvm_vote_ballot_sync(WholeWarp, Base != Before || !isShareable(Base));
    if (Starts & ~multiplesOf(Narrowest))
      return false;
#pragma unroll
    for (int Bit = 1; Bit < N; Bit *= 2)
#pragma unroll
      for (int I = 0; I < N; I += 2 * Bit) {
        const bool Upper = lane() & Bit;
        const Wide<T> Low = Amounts[I], High = Amounts[I + Bit];
        Amounts[I] = (Upper ? High : Low) + fromPartner(Upper ? Low : High, Bit);
        Offsets[I] = Upper ? Offsets[I + Bit] : Offsets[I];
      }
    bool Adds = true;
#pragma unroll
    for (int Bit = N; Bit < 32; Bit *= 2) {
      const bool Joined = Bit < Narrowest || !(Starts & ~multiplesOf(2 * Bit));
      const Wide<T> Part = fromPartner<Wide<T>>(Amounts[0], Bit);
      Amounts[0] += Joined ? Part : 0;
      Adds &= !Joined || !(lane() & Bit);
    }
    if (Adds)
      addOne(0);
    return true;
  }

  /// Memory takes as long for one number of a sector as for all. So each N lanes of a whole warp
  /// transpose their amounts, and then add one lane's row at a time, if that lane \p Adds.
  ALWAYS_INLINE void addTransposed(bool Adds) {
#pragma unroll
    for (int Bit = 1; Bit < N; Bit *= 2)
#pragma unroll
      for (int I = 0; I < N; ++I)
        if (const bool Upper = lane() & Bit; !(I & Bit)) {
          const Wide<T> Low = Amounts[I], High = Amounts[I + Bit];
          const Wide<T> Got = fromPartner(Upper ? Low : High, Bit);
          Amounts[I] = Upper ? Got : Low;
          Amounts[I + Bit] = Upper ? High : Got;
          Offsets[I] = Upper ? Offsets[I + Bit] : Offsets[I];
        }
#pragma unroll
    for (int I = 0; I < N; ++I)
      if (char *Row = fromLane(WholeWarp, Adds ? Base : nullptr, lane() / N * N + I);
          Row && Offsets[0] >= 0)
        add<T>(reinterpret_cast<T *>(Row + Offsets[0]), Amounts[I]);
  }

  ALWAYS_INLINE void run(Spread Guess, BatchShape Shape) {
    if (Guess == Spread::Strided && Shape == BatchShape::Loose)
      return addEach(false);
    const unsigned Lanes = __nvvm_activemask();
    if (Guess != Spread::Uniform || Lanes != WholeWarp || !addFolded()) {
      const bool Adds =
          Guess == Spread::Strided || (Guess == Spread::Scattered && !isCrowded(Lanes, Base)) ||
          joinPeers(Lanes, reinterpret_cast<uintptr_t>(Base), isShareable(Base), Amounts);
      if (Guess != Spread::Uniform && Shape != BatchShape::Loose && Lanes == WholeWarp &&
          __nvvm_vote_all_sync(Lanes, isShareable(Base)))
        addTransposed(Adds);
      else if (Adds)
        addEach(Shape == BatchShape::VectorRows);
    }
    // A lane that goes on to read the shadow must find its own part there.
    __nvvm_bar_warp_sync(Lanes);
  }
};

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DEFINE(T, N)                                                                               \
  ADPASS_INLINE void __adpass_shadow_batch##N##_##T(char *Base, Vector<int, N> Offsets,            \
                                                    Vector<Wide<T>, N> Amounts, Spread Guess,      \
                                                    BatchShape Shape) {                            \
    Batch<T, N>{Base, Offsets, Amounts}.run(Guess, Shape);                                         \
  }
#define DEFINE_FOR(T) DEFINE(T, 1) DEFINE(T, 2) DEFINE(T, 4) DEFINE(T, 8) DEFINE(T, 16)
// NOLINTEND(bugprone-macro-parentheses)

static_assert(MaxBatch == 16);
DEFINE_FOR(half)
DEFINE_FOR(bfloat)
DEFINE_FOR(float)
DEFINE_FOR(double)
