// Each thread interprets a small program with a switch, over registers that it overwrites.
// Threads start at different instructions, so the lanes of a warp take different cases.
//
// RUN: %check %s
#include "check.cuh"

enum Op : unsigned char { Load, Add, Sub, Mul, Ratio, Sine, Soften, Skip, Halt };
struct Instruction {
  Op op;
  unsigned char to, left, right;
};

__device__ Instruction program[] = {
    {Mul, 0, 0, 1},   {Sine, 2, 0, 0}, {Add, 1, 2, 3}, {Ratio, 3, 1, 0},  {Skip, 0, 0, 0},
    {Mul, 3, 3, 3},   {Load, 2, 1, 0}, {Sub, 0, 3, 2}, {Soften, 1, 0, 0}, {Mul, 1, 1, 1},
    {Ratio, 2, 1, 2}, {Sine, 3, 3, 0}, {Add, 0, 2, 3}, {Halt, 0, 0, 0}};

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const double *parameters = x + 4 * n;
  double r[4];
  for (int k = 0; k < 4; ++k)
    r[k] = x[k * n + i];
  for (int pc = i % 4; program[pc].op != Halt; ++pc) {
    const Instruction now = program[pc];
    const double a = r[now.left], b = r[now.right];
    switch (now.op) {
    case Load:
      r[now.to] = parameters[now.left];
      break;
    case Add:
      r[now.to] = a + b;
      break;
    case Sub:
      r[now.to] = a - b;
      break;
    case Mul:
      r[now.to] = a * b;
      break;
    case Ratio:
      r[now.to] = a / (1 + b * b);
      break;
    case Sine:
      r[now.to] = sin(a);
      break;
    case Soften:
      r[now.to] = log1p(exp(a));
      break;
    case Skip:
      pc += i % 3 == 0;
      break;
    default:
      break;
    }
  }
  y[2 * i] = r[0];
  y[2 * i + 1] = r[1];
}

int main() { return check_device<body>(4, 128, 500, 4 * 500 + 2, 2 * 500); }
