// Objects compiled apart keep their own device code, and link and run under ASan.
// REQUIRES: cuda
// RUN: %emu -g -fsanitize=address -c -DNAME=first -DVALUE=1 %s -o %t.first.o
// RUN: %emu -g -fsanitize=address -c -DNAME=second -DVALUE=2 %s -o %t.second.o
// RUN: %emu -fsanitize=address %t.first.o %t.second.o -o %t && %t

#ifndef VALUE
#define VALUE 0
#endif

static __device__ int result;

static __global__ void kernel() { result = VALUE; }

int NAME() {
  int value = 0;
  kernel<<<1, 64>>>();
  cudaMemcpyFromSymbol(&value, result, sizeof value);
  return value;
}

#if VALUE == 2
int first();
int main() { return first() != 1 || second() != 2; }
#endif
