// Learns how likely each of some rules is, from facts that are known to be true or false. A fact's
// credit is the sum of the probabilities of the rules that derive it, and the loss is the negative
// log-likelihood of the facts. One request on the host function gives the gradient of all its
// launches; there is no backward kernel here.
//
//   clang++ -O2 -fpass-plugin=libADPass.so --cuda-gpu-arch=sm_90 credit-loss.cu -lcudart
#include <cstdio>
#include <cstdlib>
#include <vector>

#define AD_DIFFERENTIABLE __attribute__((annotate("ad_differentiable")))
extern int ad_const, ad_dup, ad_primal_return;
template <class Result, class... Args> Result __autodiff(void *, Args...);

constexpr int BlockSize = 64;
constexpr double Margin = 1e-4; // Credit is kept this far from 0 and 1.

static void require(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T> struct DeviceArray {
  explicit DeviceArray(size_t count) {
    require(cudaMalloc(&data, count * sizeof(T)));
    require(cudaMemset(data, 0, count * sizeof(T)));
  }
  explicit DeviceArray(const std::vector<T> &host) : DeviceArray(host.size()) {
    require(cudaMemcpy(data, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { cudaFree(data); }

  T operator[](size_t index) const {
    T value;
    require(cudaMemcpy(&value, data + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }

  T *data = nullptr;
};

// Entry e says that rule[e] derives fact[e]. The arrays are on the device.
struct Evidence {
  const int *fact, *rule, *is_true;
  int entries, facts, rules;
};

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
static int blocks_for(int count) { return count / BlockSize + 1; }

// These three only move integers, so they need no mark.
__global__ void count_entries(Evidence in, int *counts, int *invalid) {
  const int e = thread_index();
  if (e >= in.entries)
    return;
  const bool valid =
      in.fact[e] >= 0 && in.fact[e] < in.facts && in.rule[e] >= 0 && in.rule[e] < in.rules;
  atomicAdd(valid ? &counts[in.fact[e]] : invalid, 1);
}

__global__ void find_starts(const int *counts, int *starts, int facts) {
  __shared__ int totals[BlockSize];
  const int each = facts / BlockSize + 1;
  const int first = threadIdx.x * each, last = min(first + each, facts);
  totals[threadIdx.x] = 0;
  for (int f = first; f < last; ++f)
    totals[threadIdx.x] += counts[f];
  __syncthreads();
  int sum = 0;
  for (unsigned t = 0; t < threadIdx.x; ++t)
    sum += totals[t];
  for (int f = first; f < last; ++f)
    starts[f + 1] = sum += counts[f];
}

__global__ void fill_rows(Evidence in, const int *starts, int *counts, int *columns) {
  if (const int e = thread_index(); e < in.entries)
    columns[starts[in.fact[e]] + atomicSub(&counts[in.fact[e]], 1) - 1] = in.rule[e];
}

template <class Real>
AD_DIFFERENTIABLE __global__ void fact_losses(const int *starts, const int *columns,
                                              const int *is_true, const Real *probability,
                                              Real *losses, int facts) {
  const int f = thread_index();
  if (f >= facts)
    return;
  Real credit = 0;
  for (int k = starts[f]; k < starts[f + 1]; ++k)
    credit += probability[columns[k]];
  credit = fmin(fmax(credit, Real(Margin)), Real(1 - Margin));
  losses[f] = -log(is_true[f] ? credit : 1 - credit);
}

template <class Real>
AD_DIFFERENTIABLE __global__ void sum_up(const Real *values, Real *total, int count) {
  Real sum = thread_index() < count ? values[thread_index()] : 0;
  for (int by = 16; by; by /= 2)
    sum += __shfl_down_sync(~0u, sum, by);
  if (threadIdx.x % 32 == 0)
    atomicAdd(total, sum);
}

template <class Real> Real loss(const Evidence *in, const Real *probability) {
  const DeviceArray<int> counts(in->facts), invalid(1), starts(in->facts + 1), columns(in->entries);
  count_entries<<<blocks_for(in->entries), BlockSize>>>(*in, counts.data, invalid.data);
  if (invalid[0]) {
    std::fprintf(stderr, "%d entries name no fact or no rule\n", invalid[0]);
    std::exit(1);
  }
  find_starts<<<1, BlockSize>>>(counts.data, starts.data, in->facts);
  fill_rows<<<blocks_for(in->entries), BlockSize>>>(*in, starts.data, counts.data, columns.data);

  const DeviceArray<Real> losses(in->facts), total(1);
  fact_losses<<<blocks_for(in->facts), BlockSize>>>(starts.data, columns.data, in->is_true,
                                                    probability, losses.data, in->facts);
  sum_up<<<blocks_for(in->facts), BlockSize>>>(losses.data, total.data, in->facts);
  require(cudaGetLastError());
  return total[0];
}

// Returns the loss, and adds its gradient to `gradient`, which is on the device too.
template <class Real>
Real loss_and_gradient(const Evidence &in, const Real *probability, Real *gradient) {
  return __autodiff<Real>((void *)loss<Real>, ad_primal_return, ad_const, &in, ad_dup, probability,
                          gradient);
}

template <class Real> __global__ void descend(Real *probability, Real *gradient, Real rate) {
  const int r = threadIdx.x;
  probability[r] = fmin(fmax(probability[r] - rate * gradient[r], Real(0.01)), Real(0.45));
  gradient[r] = 0;
}

// Each fact is derived by two rules, and is true if both are even.
template <class Real> bool train(const char *type) {
  constexpr int Facts = 96, Rules = 8, Steps = 10;
  std::vector<int> fact, rule, is_true;
  for (int f = 0; f < Facts; ++f) {
    fact.insert(fact.end(), {f, f});
    rule.insert(rule.end(), {f % Rules, (f + 2 * (f / Rules % 3 + 1)) % Rules});
    is_true.push_back(f % 2 == 0);
  }
  const DeviceArray facts(fact), rules(rule), truths(is_true);
  const Evidence in{facts.data, rules.data, truths.data, 2 * Facts, Facts, Rules};
  const DeviceArray<Real> probability(std::vector<Real>(Rules, 0.2)), gradient(Rules);
  Real first = 0, last = 0;
  for (int step = 0; step < Steps; ++step) {
    last = loss_and_gradient(in, probability.data, gradient.data);
    first = step ? first : last;
    descend<<<1, Rules>>>(probability.data, gradient.data, Real(0.002));
  }
  std::printf("%-6s loss %.2f -> %.2f; a good rule has %.2f, a bad one %.2f\n", type, first, last,
              probability[0], probability[1]);
  return last < first / 4;
}

int main() { return !(train<float>("float") && train<double>("double")); }
