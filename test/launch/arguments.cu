// Every way in which numbers and pointers reach a kernel.
// RUN: env ADPASS_EMU_LEAKS=1 %check %s -O0 -w
// RUN: env ADPASS_EMU_LEAKS=1 %check %s -O2 -w -DNESTED -DONE_DIRECTION
#include "launch.cuh"

struct Polynomial {
  const double *in;
  bool add;
  double coefficients[3];
  double *out;
};

// Its type is packed in the IR.
struct Pair {
  double weight = 1;
  int shift = 0;
};

struct Cube {
  __device__ double operator()(double v) const { return v * v * v; }
};

// The host passes it by address.
struct Offset {
  explicit Offset(double amount) : amount(amount) {}
  __host__ __device__ Offset(const Offset &other) : amount(other.amount) {}
  double amount;
};

AD_DIFFERENTIABLE __global__ void evaluate(Polynomial p, double origin, int degree) {
  const int i = threadIdx.x;
  double value = 0;
  for (int k = 0; k <= degree; ++k)
    value = value * (p.in[i] - origin) + p.coefficients[k];
  p.out[i] = p.add ? p.out[i] * value : value;
}

template <class Function>
AD_DIFFERENTIABLE __global__ void apply(Function f, bool flip, Pair pair, Offset offset,
                                        const double *in, double *out) {
  const int i = threadIdx.x;
  out[i] = (flip ? -1 : 1) * pair.weight * f(in[(i + pair.shift) % blockDim.x] + offset.amount);
}

void by_value(const double *x, double *y, int n) {
  const OnDevice in(x + 4, n), out(n);
  Polynomial p{in, false, {x[0], x[1] * x[2], 0.5}, out};
  for (int degree = 2; degree > 0; --degree) {
    evaluate<<<1, n>>>(p, degree == 2 ? std::sqrt(x[3]) : 0.25, degree);
    p.coefficients[0] *= x[3];
    p.add = true;
  }
  apply<<<1, n>>>(Cube{}, true, {x[1], 3}, Offset(x[2] * x[0]), out.data, in.data);
  const double gain = x[3];
  apply<<<1, n>>>([gain] __device__(double v) { return sin(gain * v); }, false, {2, 0}, Offset(1),
                  in.data, out.data);
  out.download(y);
}

struct Grid {
  double *from, *to;
  const double *fixed;
  double rate;
};

AD_DIFFERENTIABLE __global__ void mix(const Grid *grids, int which) {
  const Grid &g = grids[which];
  const int i = threadIdx.x;
  g.to[i] = g.fixed[i] + g.rate * g.from[i] * g.from[(i + 1) % blockDim.x] / 3;
}

void in_device_memory(const double *x, double *y, int n) {
  const check::Array halves(n, 0.5);
  const OnDevice a(x + 4, n), b(n), fixed(halves.data(), n);
  const Grid both[] = {{a, b, fixed, x[0]}, {b, a, fixed, x[1]}};
  const OnDevice<Grid> grids(both, 2);
  for (int k = 0; k < 4; ++k)
    mix<<<1, n>>>(grids, k % 2);
  a.download(y);
}

// One table is rewritten before each launch.
void in_rewritten_table(const double *x, double *y, int n) {
  const OnDevice a(x + 4, n), b(n), fixed(x, n);
  const OnDevice<Grid> table(1);
  for (int k = 0; k < 4; ++k) {
    const Grid g{k % 2 ? b : a, k % 2 ? a : b, fixed, x[k]};
    cudaMemcpy(table, &g, sizeof g, cudaMemcpyHostToDevice);
    mix<<<1, n>>>(table, 0);
  }
  a.download(y);
}

__constant__ double weights[3];
__constant__ int rotation;
__device__ double carried[16];
__device__ const double *source;

__global__ void count_up(uchar2 *out) { out[threadIdx.x].x = threadIdx.x; }

AD_DIFFERENTIABLE __global__ void weigh(uchar2 *shifts) {
  const int i = threadIdx.x;
  carried[i] = carried[i] * weights[(shifts[i].x + rotation) % 3] + source[i] * source[i];
}

void in_variables(const double *x, double *y, int n) {
  const OnDevice in(x + 4, n);
  cudaMemcpyToSymbol(source, &in.data, sizeof in.data);
  cudaMemcpyToSymbol(weights, x, 3 * sizeof(double));
  const OnDevice<uchar2> shifts(n);
  count_up<<<1, n>>>(shifts);
  double *address;
  cudaGetSymbolAddress(reinterpret_cast<void **>(&address), carried);
  cudaMemcpy(address, in, in.bytes, cudaMemcpyDeviceToDevice);
  for (int k = 0; k < 3; ++k) {
    cudaMemcpyToSymbolAsync(rotation, &k, sizeof k);
    weigh<<<1, n>>>(shifts);
    cudaMemcpyToSymbol(weights, x + k + 1, sizeof(double), k * sizeof(double));
  }
  cudaMemcpyFromSymbol(y, carried, n * sizeof(double));
}

int main() {
  return CHECK_PIPELINE(by_value, 12, 16, 12) || CHECK_PIPELINE(in_device_memory, 12, 16, 12) ||
         CHECK_PIPELINE(in_rewritten_table, 12, 16, 12) || CHECK_PIPELINE(in_variables, 12, 16, 12);
}
