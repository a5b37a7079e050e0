// The example trains, and its gradient matches a backward kernel written by hand.
// RUN: %check %s -O2
// RUN: %if gpu %{ %check %s -O3 -DFACTS=1000000 %}
#define main train_both
#include "../../docs/examples/credit-loss.cu"
#undef main

#include <cmath>

#ifndef FACTS
#define FACTS 700
#endif

// One thread for each entry, which finds its fact's credit in a table.
template <class Real> __global__ void backward(Evidence in, const Real *credits, double *gradient) {
  const int e = thread_index();
  if (e >= in.entries)
    return;
  const Real credit = credits[in.fact[e]];
  if (credit > Real(Margin) && credit < Real(1 - Margin))
    atomicAdd(&gradient[in.rule[e]], in.is_true[in.fact[e]] ? -1.0 / credit : 1.0 / (1 - credit));
}

// A seventh of the facts have no rule. Rule 0 alone derives some, too weakly, and rule 1 pushes
// all of its facts over the upper clamp.
template <class Real> bool matches(int facts, double tolerance) {
  const int rules = facts / 10 + 3;
  std::vector<Real> probability{1e-6, 1.5}, credit(facts);
  for (int r = 2; r < rules; ++r)
    probability.push_back(0.02 + r * 37 % 101 / 1024.0);
  std::vector<int> fact, rule, is_true;
  for (int f = 0; f < facts; ++f)
    is_true.push_back(f % 3 != 0);
  for (int k = 0; k < 6; ++k)
    for (int f = 0; f < facts; ++f)
      if (k < f % 7) {
        fact.push_back(f);
        rule.push_back(f % 70 == 1 ? 0 : f % 70 == 2 ? 1 : 2 + (f * 31 + k * 17) % (rules - 2));
        credit[f] += probability[rule.back()];
      }
  const DeviceArray on_facts(fact), on_rules(rule), truths(is_true);
  const Evidence in{on_facts.data, on_rules.data, truths.data, int(fact.size()), facts, rules};
  const DeviceArray<Real> at(probability), credits(credit), generated(rules);
  const DeviceArray<double> by_hand(rules);
  loss_and_gradient(in, at.data, generated.data);
  backward<<<blocks_for(in.entries), BlockSize>>>(in, credits.data, by_hand.data);

  std::vector<Real> got(rules);
  std::vector<double> want(rules);
  require(cudaMemcpy(got.data(), generated.data, rules * sizeof(Real), cudaMemcpyDeviceToHost));
  require(cudaMemcpy(want.data(), by_hand.data, rules * sizeof(double), cudaMemcpyDeviceToHost));
  double largest = 0, error = 0;
  for (int r = 0; r < rules; ++r) {
    largest = std::fmax(largest, std::fabs(want[r]));
    error = std::isnan(got[r]) ? INFINITY : std::fmax(error, std::fabs(got[r] - want[r]));
  }
  std::printf("%d facts: largest entry %g, error %g\n", facts, largest, error);
  return got[0] == 0 && got[1] == 0 && (largest > 0) == (facts > 1) && error <= tolerance * largest;
}

int main() {
  for (const int facts : {FACTS, 1, 0})
    if (!matches<float>(facts, 1e-5) || !matches<double>(facts, 1e-13))
      return 1;
  return train_both();
}
