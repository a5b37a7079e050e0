// Every maths rule is right at first and second order under its libdevice and NVVM names.
// Rules run before the optimiser, and this is slow to compile, so it is tried at one level.
// RUN: %S/Inputs/table.py device > %t.inc
// RUN: %check %s -O2 -DCHECKS='"%t.inc"'

#include "Inputs/table.h"

template <class T> __global__ void kernel(table::Job<T> *jobs, int variables) {
  table::evaluate(jobs[blockIdx.x], variables);
}

template <class T> static int run() {
  const auto &checks = table::checks<T>;
  table::Job<T> *jobs;
  if (cudaMallocManaged(&jobs, checks.size() * sizeof *jobs) != cudaSuccess)
    return 1;
  for (size_t i = 0; i < checks.size(); ++i)
    jobs[i] = table::job_for<T>(checks.begin()[i]);
  kernel<<<checks.size(), 1>>>(jobs, table::most);
  if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess)
    return 1;
  // libdevice's own functions are less accurate than a host's.
  int failures = 0;
  for (size_t i = 0; i < checks.size(); ++i)
    failures += table::judge(checks.begin()[i], jobs[i], 64);
  return failures + (cudaFree(jobs) != cudaSuccess);
}

int main() { return run<float>() + run<double>() != 0; }
