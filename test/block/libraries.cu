// Cooperative groups and CUB are differentiated from their sources, inline PTX included.
// RUN: %check %s -O0 %cccl
// RUN: %check %s -O2 %cccl
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "block.cuh"

__device__ void groups(const double *x, double *y, int) {
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  const double own = x[thread_index()];
  y[thread_index()] = tile.shfl(own, 2) * cg::reduce(tile, own * own, cg::plus<double>());
}

__device__ void primitives(const double *x, double *y, int) {
  using Reduce = cub::BlockReduce<double, 64>;
  using Scan = cub::BlockScan<double, 64>;
  using WarpReduce = cub::WarpReduce<double>;
  __shared__ union {
    Reduce::TempStorage reduce;
    Scan::TempStorage scan;
    WarpReduce::TempStorage warps[2];
  } storage;
  double own = x[threadIdx.x];
  Scan(storage.scan).InclusiveSum(own * own / 64, own);
  __syncthreads();
  const double total = Reduce(storage.reduce).Sum(sin(own));
  __syncthreads();
  const double warp = WarpReduce(storage.warps[threadIdx.x / 32]).Sum(own * own);
  y[threadIdx.x] = threadIdx.x == 0 ? total : threadIdx.x == 32 ? warp : own;
}

int main() {
  return CHECK_BODY(groups, 2, 32, 0, 64, 64) || CHECK_BODY(primitives, 1, 64, 0, 64, 64);
}
