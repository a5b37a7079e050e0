// A lock and a log beside active members, doubles in a vector of chars, active keys in a hash
// table, and variants of structs that have a number where the other has padding.
//
// RUN: %check %s -O0
#include "check.h"
#include <iomanip>
#include <mutex>
#include <sstream>
#include <unordered_map>
#include <variant>
#include <vector>

struct Ledger {
  std::mutex lock;
  std::ostringstream log;
  std::unordered_map<double, double> entries;
};

struct Gain {
  double amount;
  int count;
};

struct Loss {
  int count;
  double amount;
};

static double f(const double *x, int n) {
  Ledger ledger;
  std::vector<char> storage(n * sizeof(double));
  auto *numbers = reinterpret_cast<double *>(storage.data());
  std::vector<std::variant<Gain, Loss>> events;
  for (int i = 0; i < n; ++i) {
    const std::lock_guard held(ledger.lock);
    numbers[i] = ledger.entries[x[i]] = sin(x[i]);
    ledger.log << std::setprecision(3) << numbers[i];
    i % 2 ? events.emplace_back(Gain{x[i], i}) : events.emplace_back(Loss{i, x[i]});
  }
  double total = ledger.log.str().empty();
  for (const auto &[key, value] : ledger.entries)
    total += key * value * numbers[0];
  return total * std::get<Loss>(events[0]).amount * std::get<Gain>(events[1]).amount;
}

int main() {
  const double x[] = {0.3, 1.1, -0.4};
  return CHECK(f, x);
}
