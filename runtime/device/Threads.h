// Where a thread is in its warp and its block, and how lanes exchange values.
#pragma once

#include "common/Platform.h"

#define ALWAYS_INLINE __attribute__((always_inline)) inline

namespace adpass::runtime {

constexpr unsigned WholeWarp = ~0U, LastLane = 31;

ALWAYS_INLINE unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }

ALWAYS_INLINE unsigned lanesBelow() { return (1U << lane()) - 1; }

/// Moves a value of whole words between lanes.
template <class T, class Shuffle> ALWAYS_INLINE T shuffle(T Value, Shuffle Move) {
  int Words[sizeof(T) / 4];
  __builtin_memcpy(Words, &Value, sizeof(T));
#pragma unroll
  for (int &Word : Words)
    Word = Move(Word);
  __builtin_memcpy(&Value, Words, sizeof(T));
  return Value;
}

template <class T> ALWAYS_INLINE T fromLane(unsigned Lanes, T Value, int Lane) {
  return shuffle(Value,
                 [=](int Word) { return __nvvm_shfl_sync_idx_i32(Lanes, Word, Lane, LastLane); });
}

/// The value of the lane whose number differs in \p Bit, in a warp that is whole.
template <class T> ALWAYS_INLINE T fromPartner(T Value, int Bit) {
  return shuffle(
      Value, [=](int Word) { return __nvvm_shfl_sync_bfly_i32(WholeWarp, Word, Bit, LastLane); });
}

template <class T> ALWAYS_INLINE T sumOver(unsigned Lanes, T Value) {
  if (Lanes == WholeWarp) {
#pragma unroll
    for (int Bit = 16; Bit; Bit /= 2)
      Value += fromPartner(Value, Bit);
    return Value;
  }
  T Sum = 0;
#pragma nounroll
  for (unsigned Rest = Lanes; Rest; Rest &= Rest - 1)
    Sum += fromLane(Lanes, Value, __builtin_ctz(Rest));
  return Sum;
}

ALWAYS_INLINE unsigned threadsInBlock() {
  return __nvvm_read_ptx_sreg_ntid_x() * __nvvm_read_ptx_sreg_ntid_y() *
         __nvvm_read_ptx_sreg_ntid_z();
}

ALWAYS_INLINE uint64_t blocksInGrid() {
  return static_cast<uint64_t>(__nvvm_read_ptx_sreg_nctaid_x()) * __nvvm_read_ptx_sreg_nctaid_y() *
         __nvvm_read_ptx_sreg_nctaid_z();
}

ALWAYS_INLINE uint64_t blockInGrid() {
  const uint64_t Row =
      static_cast<uint64_t>(__nvvm_read_ptx_sreg_ctaid_z()) * __nvvm_read_ptx_sreg_nctaid_y() +
      __nvvm_read_ptx_sreg_ctaid_y();
  return Row * __nvvm_read_ptx_sreg_nctaid_x() + __nvvm_read_ptx_sreg_ctaid_x();
}

/// Whether `blockIdx.x * blockDim.x + threadIdx.x` tells all the threads apart.
ALWAYS_INLINE bool isFlatLaunch() {
  return (__nvvm_read_ptx_sreg_ntid_y() | __nvvm_read_ptx_sreg_ntid_z() |
          __nvvm_read_ptx_sreg_nctaid_y() | __nvvm_read_ptx_sreg_nctaid_z()) == 1 &&
         __nvvm_read_ptx_sreg_nctaid_x() <= 1 << 22;
}

ALWAYS_INLINE unsigned threadInBlock() {
  const unsigned Row =
      __nvvm_read_ptx_sreg_tid_z() * __nvvm_read_ptx_sreg_ntid_y() + __nvvm_read_ptx_sreg_tid_y();
  return Row * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
}

} // namespace adpass::runtime
