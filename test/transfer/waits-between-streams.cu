// One stream reads what another wrote. The wait between them is transposed, wherever and however
// it is written.
//
// RUN: %check %s
#include "check.cuh"

__attribute__((noinline)) void in_callee(cudaStream_t first, cudaStream_t) {
  cudaStreamSynchronize(first);
}

__attribute__((weak)) void in_weak_callee(cudaStream_t first, cudaStream_t) {
  cudaStreamSynchronize(first);
}

void by_event(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t written;
  cudaEventCreate(&written);
  cudaEventRecord(written, first);
  cudaStreamWaitEvent(second, written);
  cudaEventDestroy(written);
}

void by_polling(cudaStream_t first, cudaStream_t) {
  cudaEvent_t written;
  cudaEventCreate(&written);
  cudaEventRecord(written, first);
  while (cudaEventQuery(written) == cudaErrorNotReady) {
  }
  cudaEventDestroy(written);
}

template <void wait(cudaStream_t, cudaStream_t)> void relay(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  double *stages[3];
  for (double *&stage : stages)
    cudaMalloc(&stage, bytes);
  cudaMemcpyAsync(stages[0], x, bytes, cudaMemcpyDefault, first);
  cudaMemcpyAsync(stages[1], stages[0], bytes, cudaMemcpyDefault, first);
  wait(first, second);
  cudaMemcpyAsync(stages[2], stages[1], bytes, cudaMemcpyDefault, second);
  cudaMemcpyAsync(y, stages[2], bytes, cudaMemcpyDefault, second);
  cudaStreamSynchronize(second);
  y[0] *= y[1];
  for (double *stage : stages)
    cudaFree(stage);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

int main() {
  return check_host<relay<in_callee>>(8, 8, 8) || check_host<relay<in_weak_callee>>(8, 8, 8) ||
         check_host<relay<by_event>>(8, 8, 8) || check_host<relay<by_polling>>(8, 8, 8);
}
