// A sum is right with an atomic and wrong with a plain add, within a block and between blocks.
// REQUIRES: cuda
// RUN: %emu -O2 -DATOMIC %s -o %t.atomic && %t.atomic | FileCheck %s --check-prefix=ATOMIC
// RUN: %emu -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: env ADPASS_EMU_SEED=1 %t.plain | FileCheck %s --check-prefix=PLAIN
// ATOMIC: threads: right
// ATOMIC: blocks: right
// PLAIN: threads: lost
// PLAIN: blocks: lost
#include <cstdio>

__global__ void add_one(double *sum) {
#ifdef ATOMIC
  atomicAdd(sum, 1.0);
#else
  *sum += 1;
#endif
}

static const char *count(int blocks, int threads) {
  double *sum, result = 0;
  cudaMalloc(&sum, sizeof *sum);
  cudaMemset(sum, 0, sizeof *sum);
  add_one<<<blocks, threads>>>(sum);
  cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(sum);
  return result == blocks * threads ? "right" : "lost";
}

int main() { std::printf("threads: %s\nblocks: %s\n", count(1, 8), count(8, 1)); }
