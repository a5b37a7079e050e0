// What the emulator can't run is a compile error, and so is what a real build would reject.
// REQUIRES: cuda
// RUN: not %emu -c -DPTX %s -o %t.o 2>&1 | FileCheck %s --check-prefix=PTX
// RUN: not %emu -c -DUNDEFINED %s -o %t.o 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// RUN: not %emu -c -DBACK_END %s -o %t.o 2>&1 | FileCheck %s --check-prefix=BACK-END
// PTX: error: can't emulate the inline PTX 'pmevent 1' in kernel(double*)
// UNDEFINED: error: device code uses missing(), which is not defined
// BACK-END: error in backend: {{.*}}cos

__device__ void missing();

__global__ void kernel(double *x) {
#if defined(PTX)
  asm volatile("pmevent 1;");
#elif defined(UNDEFINED)
  missing();
#else
  *x = __builtin_elementwise_cos(*x);
#endif
}
