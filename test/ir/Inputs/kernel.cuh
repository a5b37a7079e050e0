// What a kernel needs in order to compile without the toolkit's headers, which are slow to parse.
// Tests that include it pass -nocudainc -nocudalib.
#pragma once
#ifndef __device__
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#endif

extern __device__ int ad_const, ad_dup;
template <class... Args> __device__ void __autodiff(void *, Args...);

__device__ inline int thread_index() {
  return __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() +
         __nvvm_read_ptx_sreg_tid_x();
}
