// Barriers and warp operations give what the hardware gives, in partial warps, in blocks of three
// dimensions, and after threads have left. Seed 3 splits activemask's groups.
// REQUIRES: cuda
// RUN: %emu -O0 %s -o %t.0 && %t.0
// RUN: %emu -O2 %s -o %t.2 && %t.2 && env ADPASS_EMU_SEED=1 %t.2
// RUN: env ADPASS_EMU_SEED=3 %t.2 split
#include <cassert>

constexpr unsigned All = ~0U;
__device__ int total, splits, lock, guarded;

__global__ void barriers() {
  __shared__ int fixed[60];
  extern __shared__ int dynamic[];
  const int rank = threadIdx.x + 5 * (threadIdx.y + 4 * threadIdx.z);
  const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  if (rank >= 50)
    return;
  fixed[rank] = block;
  dynamic[rank] = rank;
  __syncthreads();
  assert(fixed[49 - rank] == block && dynamic[49 - rank] == 49 - rank);
  assert(__syncthreads_count(rank % 2) == 25);
  assert(__syncthreads_or(rank == 7) && !__syncthreads_and(rank != 7) && __syncthreads_and(1));
  atomicAdd_system(&total, block);
}

__global__ void warps() {
  const int lane = threadIdx.x;
  assert(__shfl_sync(All, lane, 3, 8) == (lane & ~7) + 3);
  assert(__shfl_up_sync(All, lane, 2, 16) == (lane % 16 < 2 ? lane : lane - 2));
  assert(__shfl_down_sync(All, lane + 0.5, 5) == (lane < 27 ? lane + 5.5 : lane + 0.5));
  assert(__shfl_xor_sync(All, 1.0F * lane, 9) == (lane ^ 9));
  assert(__ballot_sync(All, lane % 2) == 0xAAAAAAAA);
  assert(__any_sync(All, lane == 4) && !__all_sync(All, lane != 4) && __uni_sync(All, 0));
  assert(__match_any_sync(All, (lane / 8LL) << 40) == 0xFFU << (lane & ~7));
  int same = 0;
  assert(__match_all_sync(All, 7, &same) == All && same);
  assert(__reduce_add_sync(All, lane) == 496 && __nvvm_redux_sync_min(lane - 5, All) == -5);
  __syncwarp(lane < 16 ? 0xFFFF : 0xFFFF0000);
}

__device__ __noinline__ void expect_active(unsigned lanes) {
  const unsigned present = threadIdx.x < 32 ? lanes : lanes & 0xFF, mask = __activemask();
  assert(!(mask & ~present) && __ballot_sync(mask, 1) == mask);
  if (mask != present)
    atomicAdd(&splits, 1);
}

__global__ void divergence() {
  if (threadIdx.x % 2)
    expect_active(0xAAAAAAAA);
  expect_active(All);
  // The lanes that spin must not keep the lock's holder waiting at its activemask.
  while (atomicCAS(&lock, 0, 1))
    ;
  __threadfence();
  guarded += __activemask() != 0;
  __threadfence();
  atomicExch(&lock, 0);
}

static int read(const int &symbol) {
  int value = 0;
  assert(cudaMemcpyFromSymbol(&value, symbol, sizeof value) == cudaSuccess);
  return value;
}

int main(int argc, char **) {
  barriers<<<dim3(2, 3, 2), dim3(5, 4, 3), 50 * sizeof(int)>>>();
  warps<<<1, 32>>>();
  divergence<<<2, 40>>>();
  assert(read(total) == 50 * 66 && read(guarded) == 80);
  assert((read(splits) != 0) == (argc > 1));
}
