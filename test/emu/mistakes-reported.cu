// Each mistake is named. Those that hardware detects leave a sticky error, and the others end the
// program.
//
// REQUIRES: cuda
// RUN: %emu -O1 -g %s -o %t
// RUN: not --crash %t host-load
// RUN: for mistake in poison overrun freed pageable misaligned local-atomic constant trap assert \
// RUN:     heap; do %t $mistake; done 2>&1 | FileCheck %s
// RUN: for mistake in deadlock masks own-lane barriers; do not %t $mistake; done 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STOP
// RUN: env ADPASS_EMU_LEAKS=1 not %t heap 2>&1 | FileCheck %s --check-prefix=LEAK
// RUN: env ADPASS_EMU_FAIL_ALLOCATION=1 not %t poison 2>&1 | FileCheck %s --check-prefix=FULL
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstring>

__constant__ double table[2];

__device__ __noinline__ void add(double *to) { atomicAdd(to, 1.0); }

// CHECK: global 1, shared 1, local 1; spaces 1111
// CHECK-NEXT: cudaSuccess, then cudaSuccess
__global__ void poison(double *x, int index) {
  __shared__ volatile double shared[2];
  volatile double local[2];
  printf("%s %d, shared %d, local %d; spaces %d%d%d%d\n", "global", isnan(x[index]),
         isnan(shared[index]), isnan(local[index]), __isGlobal(x) && !__isLocal(x),
         __isShared((void *)shared), __isLocal((void *)local), __isConstant(table));
}

// CHECK: store of 8 bytes at {{.*}} is outside the memory
// CHECK-NEXT: at {{.*}}mistakes-reported.cu:[[#@LINE+7]]
// CHECK-NEXT: in thread (0,0,0) of block (0,0,0) of store(double*, int)
// CHECK-NEXT: cudaErrorIllegalAddress, then cudaErrorIllegalAddress
// CHECK: is outside the memory
// CHECK: is outside the memory
// CHECK: is misaligned
// CHECK: cudaErrorMisalignedAddress
__global__ void store(double *x, int index) { x[index] = 1; }

// CHECK: atomic of 8 bytes at {{.*}} is in local memory
// CHECK: cudaErrorInvalidAddressSpace
// CHECK: atomic of 8 bytes at {{.*}} is in constant memory
__global__ void atomic(double *x, int choice) {
  double local = 0;
  add(choice == 0 ? &local : choice == 1 ? table : x);
}

// CHECK: error: trap
// CHECK: cudaErrorLaunchFailure, then cudaErrorLaunchFailure
// CHECK: Assertion `choice == 0` failed
// CHECK: cudaErrorAssert
__global__ void stop(int choice) {
  assert(choice == 0);
  __trap();
}

// CHECK: the heap held 7 pieces of 1.0 MB
// LEAK: leaked 16 bytes of device memory in 1 allocation
// LEAK: leaked 7340032 bytes of the device heap in 7 allocations
__global__ void fill_heap() {
  int count = 0;
  while (auto *piece = static_cast<volatile char *>(malloc(1 << 20)))
    *piece = ++count;
  printf("the heap held %d pieces of %.1f MB\n", count, 1.0);
}

// STOP: deadlock
// STOP-DAG: 31 at a barrier
// STOP-DAG: 1 at __syncwarp with mask 0xffffffff
// STOP: deadlock
// STOP-DAG: 1 at __syncwarp with mask 0x00000003
// STOP: mask 0x00000002 leaves out the calling lane
// STOP: different calls of __syncthreads
__global__ void diverge(unsigned first_mask, bool others_at_barrier) {
  if (threadIdx.x == 0 && first_mask)
    __syncwarp(first_mask);
  else if (threadIdx.x == 0)
    __syncthreads_or(1);
  else if (others_at_barrier)
    __syncthreads();
  else
    __syncwarp();
}

int main(int, char **argv) {
  auto is = [&](const char *name) { return std::strcmp(argv[1], name) == 0; };
  double *x, on_host = 0;
  // FULL: out of memory
  if (cudaError_t status = cudaMalloc(&x, 2 * sizeof *x))
    return std::puts(cudaGetErrorString(status)), 1;
  if (is("host-load"))
    return *x == 0;
  if (is("poison"))
    poison<<<1, 1>>>(x, 1);
  if (is("freed"))
    cudaFree(x);
  if (is("overrun") || is("freed"))
    store<<<1, 1>>>(x, is("overrun") ? 2 : 0);
  if (is("pageable"))
    store<<<1, 1>>>(&on_host, 0);
  if (is("misaligned"))
    store<<<1, 1>>>(reinterpret_cast<double *>(reinterpret_cast<char *>(x) + 4), 0);
  if (is("local-atomic") || is("constant"))
    atomic<<<1, 1>>>(x, is("constant"));
  if (is("trap") || is("assert"))
    stop<<<1, 1>>>(is("assert"));
  if (is("heap"))
    fill_heap<<<1, 1>>>();
  if (is("deadlock") || is("barriers"))
    diverge<<<1, 32>>>(is("deadlock") ? ~0U : 0, true);
  if (is("masks") || is("own-lane"))
    diverge<<<1, 32>>>(is("masks") ? 3 : 2, false);
  const cudaError_t first = cudaDeviceSynchronize();
  cudaGetLastError();
  std::printf("%s, then %s\n", cudaGetErrorName(first), cudaGetErrorName(cudaGetLastError()));
}
