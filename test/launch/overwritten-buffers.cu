// A reverse kernel reads what its kernel read, whatever has written there since.
// RUN: env ADPASS_EMU_LEAKS=1 %check %s -DNESTED -DONE_DIRECTION
#include "launch.cuh"
#include <utility>

AD_DIFFERENTIABLE __global__ void step(const double *now, double *next, const double *rate, int n) {
  if (const int i = thread_index(); i < n)
    next[i] = now[i] + 0.1 * rate[i] * (now[max(i - 1, 0)] * now[min(i + 1, n - 1)] - now[i]);
}

// Its stores may feed its loads, unless the arguments are apart.
AD_DIFFERENTIABLE __global__ void multiply(const double *a, const double *b, double *out, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x)
    out[i] = a[i] * sin(b[i]);
}

AD_DIFFERENTIABLE __global__ void running_product(const double *in, double *out, int n) {
  for (int i = 1; i < n; ++i)
    out[i] = 0.5 + in[i] * in[i - 1] / 2;
}

AD_DIFFERENTIABLE __global__ void gather(const double *in, const int *index, double *sum, int n) {
  if (const int i = thread_index(); i < n)
    sum[i] += in[index[i]] * in[i];
}

AD_DIFFERENTIABLE __global__ void square_range(double *begin, double *end) {
  for (; begin != end; ++begin)
    *begin *= *begin;
}

AD_DIFFERENTIABLE __global__ void reset(double *data) { data[threadIdx.x] = 1; }

__global__ void permute(int *index, int factor, int n) {
  if (const int i = thread_index(); i < n)
    index[i] = i * factor % n;
}

// The host has no name for this one.
static __device__ int ticks;
__global__ void tick(bool restart) { ticks = restart ? 1 : ticks + 1; }
AD_DIFFERENTIABLE __global__ void by_ticks(double *data) { data[threadIdx.x] *= ticks; }

void ping_pong(const double *x, double *y, int n) {
  const OnDevice first(x, n), second(n), rate(x + n, n);
  double *now = first, *next = second;
  for (int k = 0; k < 6; ++k) {
    step<<<2, 32>>>(now, next, rate, n);
    std::swap(now, next);
  }
  first.download(y);
}

void overlapping_arguments(const double *x, double *y, int n) {
  const OnDevice a(x, n), b(x + n, n), out(n);
  multiply<<<1, 8>>>(a, b, out, n);
  multiply<<<1, 8>>>(out, out, out, n);
  multiply<<<1, 8>>>(out, b, a, n);
  running_product<<<1, 1>>>(a, a, n);
  running_product<<<1, 1>>>(a, out, n);
  square_range<<<1, 1>>>(out + 2, out + n);
  out.download(y);
}

void every_kind_of_writer(const double *x, double *y, int n) {
  const OnDevice in(x, n), sum(x + n, n), spare(n);
  const OnDevice<int> index(n);
  permute<<<2, 32>>>(index, 3, n);
  gather<<<2, 32>>>(in, index, sum, n);
  permute<<<2, 32>>>(index, 7, n);
  cudaMemcpy(spare, sum, sum.bytes, cudaMemcpyDeviceToDevice);
  gather<<<2, 32>>>(spare, index, sum, n);
  cudaMemset(index, 0, index.bytes);
  cudaMemcpy(in, x + n, in.bytes, cudaMemcpyHostToDevice);
  gather<<<2, 32>>>(in, index, sum, n);
  reset<<<1, 5>>>(sum);
  for (int k = 0; k < 3; ++k) {
    tick<<<1, 1>>>(k == 0);
    by_ticks<<<1, n>>>(sum);
  }
  sum.download(y);
}

void host_writes_managed_memory(const double *x, double *y, int n) {
  double *in, *out;
  cudaMallocManaged(&in, n * sizeof(double));
  cudaMallocManaged(&out, n * sizeof(double));
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < n; ++i)
      in[i] = x[round * n + i];
    multiply<<<1, 8>>>(in, in, out, n);
    cudaDeviceSynchronize();
    for (int i = 0; i < n; ++i)
      y[i] += out[i] * out[i];
  }
  cudaFree(in);
  cudaFree(out);
}

// Both streams use one allocation, and one overwrites what the other has read.
void two_streams(const double *x, double *y, int n) {
  const OnDevice all(4 * n);
  cudaStream_t first, second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreate(&done);
  double *a = all, *b = a + n, *c = b + n, *d = c + n;
  cudaMemcpyAsync(a, x, n * sizeof(double), cudaMemcpyHostToDevice, first);
  cudaMemcpyAsync(b, x + n, n * sizeof(double), cudaMemcpyHostToDevice, second);
  multiply<<<1, 8, 0, first>>>(a, a, c, n);
  cudaEventRecord(done, first);
  multiply<<<1, 8, 0, second>>>(b, b, d, n);
  cudaStreamWaitEvent(second, done);
  multiply<<<1, 8, 0, second>>>(c, d, a, n);
  cudaMemcpyAsync(y, a, n * sizeof(double), cudaMemcpyDeviceToHost, second);
  cudaStreamSynchronize(second);
  cudaEventDestroy(done);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

int main() {
  return CHECK_PIPELINE(ping_pong, 40, 80, 40) ||
         CHECK_PIPELINE(overlapping_arguments, 20, 40, 20) ||
         CHECK_PIPELINE(every_kind_of_writer, 40, 80, 40) ||
         CHECK_PIPELINE(host_writes_managed_memory, 20, 40, 20) ||
         CHECK_PIPELINE(two_streams, 20, 40, 20);
}
