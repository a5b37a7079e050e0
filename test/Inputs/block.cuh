// For tests in which the threads of a block work together.
#pragma once
#include "check.cuh"

__device__ inline int thread_in_block() { return threadIdx.y * blockDim.x + threadIdx.x; }
__device__ inline int thread_index() {
  return blockIdx.x * blockDim.x * blockDim.y + thread_in_block();
}

// Checks a body, and names it if it fails.
#define CHECK_BODY(body, ...) (check_device<body>(__VA_ARGS__) && std::puts("in " #body) >= 0)
