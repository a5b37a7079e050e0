// Inline PTX that has no branches is differentiated.
// RUN: %check %s -O2 -DNESTED
// RUN: %ptx %s -O2 -o %t.ptx && %ptxas %t.ptx -o /dev/null
// The primal keeps its modifiers, and a load that must get past the cache still does.
// RUN: sed -n '/^.visible .entry forward/,/^}/p' %t.ptx | FileCheck %s
// CHECK-DAG: fma.rz.f64
// CHECK-DAG: mul.rp.f64
// CHECK-DAG: ld.volatile.global
#include "check.cuh"

// The step of a warp's sum, as CUB writes it. The last lanes have nothing to add.
__device__ double add_neighbour(double value) {
  double sum;
  asm volatile("{ .reg .u32 lo, hi; .reg .pred p; .reg .f64 other;"
               "  mov.b64 %0, %1;"
               "  mov.b64 {lo, hi}, %1;"
               "  shfl.sync.down.b32 lo|p, lo, 3, 31, -1;"
               "  shfl.sync.down.b32 hi|p, hi, 3, 31, -1;"
               "  mov.b64 other, {lo, hi};"
               "  @p add.f64 %0, %0, other; }"
               : "=d"(sum)
               : "d"(value));
  return sum;
}

__device__ void body(const double *x, double *y, int) {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  const double *own = x + 4 * lane;
  double a, b, c, d = 2, result;
  asm("ld.global.nc.v2.f64 {%0, %1}, [%2];" : "=d"(a), "=d"(b) : "l"(own));
  asm("ld.global.cg.f64 %0, [%1 + 16];" : "=d"(c) : "l"(own));
  asm("{ .reg .pred p; setp.lt.u32 p, %2, 20; @p ld.global.cs.f64 %0, [%1 + 24]; }"
      : "+d"(d)
      : "l"(own), "r"(lane));
  asm volatile("bar.warp.sync -1;");
  asm("{ .reg .f64 t<2>; .reg .pred p;"
      "  fma.rz.f64 t0, %1, %2, 0d3FF0000000000000;"
      "  { .reg .f64 t0; sqrt.rn.f64 t0, %3; mul.rp.f64 t1, t0, %4; }"
      "  setp.gt.f64 p, %1, %2;"
      "  @!p neg.f64 t1, t1;"
      "  div.rn.f64 %0, t1, t0; }"
      : "=d"(result)
      : "d"(a), "d"(b), "d"(c), "d"(d));
  asm("st.global.cs.f64 [%0], %1;" ::"l"(y + lane), "d"(result * add_neighbour(lane)) : "memory");
  asm("red.global.add.f64 [%0], %1;" ::"l"(y + 32), "d"(a * c) : "memory");
}

extern "C" __global__ void forward(double *x, double *dx, double *y, double *dy) {
  __fwddiff<void>((void *)body, x, dx, y, dy, 0);
}

int main() { return check_device<body>(1, 32, 32, 128, 33); }
