// Active data reaches instructions that have no derivative, or 16-bit numbers are taken for bits.
//
// RUN: not %ptx -O2 -g -fno-caret-diagnostics -ferror-limit=0 %s 2>&1 | \
// RUN:   FileCheck %s --implicit-check-not='Stack dump' --implicit-check-not="'fixed_coordinate"
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

template <class... Args> __device__ void __fwddiff(void *, Args...);

// CHECK-DAG: error: {{.*}}inline PTX 'mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16'
__device__ void multiply(const __half *x, __half *y, unsigned long long) {
  auto *in = reinterpret_cast<const unsigned *>(x);
  auto *out = reinterpret_cast<unsigned *>(y);
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%5, %5};"
      : "=r"(out[0]), "=r"(out[1])
      : "r"(in[0]), "r"(in[1]), "r"(in[2]), "r"(0));
}

// CHECK-DAG: error: {{.*}}'llvm.nvvm.wmma.m16n16k16.load.a
__device__ void fragments(const __half *x, __half *y, unsigned long long) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  load_matrix_sync(a, x, 16);
  *y = a.x[0];
}

// CHECK-DAG: error: {{.*}}inline PTX 'ldmatrix.sync.aligned.m8n8.x1.shared.b16'
__device__ void shared_address(const __half *x, __half *y, unsigned long long) {
  __shared__ __half tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(*reinterpret_cast<unsigned *>(y))
               : "r"(unsigned(size_t((__attribute__((address_space(3))) __half *)tile))));
}

// CHECK-DAG: error: {{.*}}inline PTX 'cvt.rn.satfinite.e4m3x2.f32'
__device__ void eight_bits(const __half *x, __half *y, unsigned long long) {
  *y = __half(__nv_fp8_e4m3(float(*x)));
}

// CHECK-DAG: error: {{.*}}inline PTX 'tex.1d.v4.f32.f32'
__device__ void fetch(const __half *x, __half *y, unsigned long long texture) {
  *y = tex1D<float>(texture, *x);
}

// CHECK-DAG: error: {{.*}}inline PTX 'sust.b.1d.b32.trap'
__device__ void write_surface(const __half *x, __half *, unsigned long long surface) {
  surf1Dwrite(float(*x), surface, 0);
}

__device__ void fixed_coordinate(const __half *x, __half *y, unsigned long long texture) {
  *y = *x * __half(tex1D<float>(texture, threadIdx.x));
}

// CHECK-DAG: error: {{.*}}written to memory as bits
__device__ void flip_sign(const __half *x, __half *y, unsigned long long) {
  *y = __ushort_as_half(__half_as_ushort(*x) ^ 0x8000);
}

// CHECK-DAG: error: {{.*}}16-bit numbers are accessed as a float
__device__ void as_floats(const __half *x, __half *y, unsigned long long) {
  *reinterpret_cast<float *>(y) = *reinterpret_cast<const float *>(x);
}

template <auto... f> __global__ void tangents(__half *x, __half *dx, __half *y, __half *dy) {
  (__fwddiff((void *)f, x, dx, y, dy, 1ULL), ...);
}

template __global__ void
tangents<multiply, fragments, shared_address, eight_bits, fetch, write_surface, fixed_coordinate,
         flip_sign, as_floats>(__half *, __half *, __half *, __half *);
