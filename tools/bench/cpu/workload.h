// A workload has a primal, a hand-written derivative and a generated one. Both derivatives keep one
// contract: start from the inputs alone, allocate their own scratch, and add to the inputs'
// shadows. The hand code sets a target that a compiler could reach without -ffast-math: it fuses
// and reorders loops and sums adjoints in any order, but its forward sweep keeps the primal's
// arithmetic. A program takes one of these commands, where SCALE multiplies its work:
//
//   time SCALE  times all three in turns, measures the derivatives' memory, and compares them
//   once SCALE  the same from one run of each derivative, for work that takes long
#pragma once
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <vector>

extern int ad_const, ad_dup, ad_dupnoneed, ad_width;
template <class Result, class... Args> Result __autodiff(void *, Args...);
template <class Result, class... Args> Result __fwddiff(void *, Args...);
#define AUTODIFF(f, ...) __autodiff<void>((void *)(f), __VA_ARGS__)
#define FWDDIFF(f, ...) __fwddiff<void>((void *)(f), __VA_ARGS__)

using Vector = std::vector<double>;
using Action = std::function<void()>;

[[noreturn]] inline void fail(const char *message) {
  std::fprintf(stderr, "error: %s\n", message);
  std::exit(1);
}

// Flushes, so that a later crash or fork neither loses the line nor repeats it.
inline void print(const char *key, double value) {
  std::printf("%s %.9g\n", key, value);
  std::fflush(stdout);
}

// Hides a size from the optimiser.
inline int at_run_time(int size) {
  volatile int hidden = size;
  return hidden;
}

// Keeps the optimiser from dropping the work that gave a value.
inline void keep(double value) { [[maybe_unused]] volatile double kept = value; }

inline unsigned next_random(unsigned &state) {
  state = state * 1664525u + 1013904223u;
  return state >> 8;
}

inline Vector uniform(size_t size, double low, double high, unsigned seed) {
  Vector values(size);
  for (double &value : values)
    value = low + (high - low) * (next_random(seed) / 16777216.0);
  return values;
}

inline double relative_error(const Vector &got, const Vector &want) {
  double gap = 0, size = 0;
  for (size_t i = 0; i < want.size(); ++i)
    gap += std::pow(got[i] - want[i], 2), size += std::pow(want[i], 2);
  return std::sqrt(gap / size);
}

// The thread's own time, which counts its page faults and not other processes' turns.
inline double thread_ms() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

inline double status_mb(const char *field) {
  std::FILE *status = std::fopen("/proc/self/status", "r");
  if (!status)
    fail("can't read /proc/self/status");
  double kb = NAN;
  for (char line[256]; std::fgets(line, sizeof line, status);)
    if (std::strstr(line, field) == line)
      kb = std::strtod(line + std::strlen(field), nullptr);
  std::fclose(status);
  return kb / 1024;
}

inline void forget_peak() {
  malloc_trim(0);
  if (std::FILE *control = std::fopen("/proc/self/clear_refs", "w")) {
    std::fputs("5", control);
    std::fclose(control);
  }
}

struct Contender {
  const char *ms_key, *mb_key;
  Action action;

  double ms() const {
    const double start = thread_ms();
    action();
    return thread_ms() - start;
  }

  // Prints one run's time, and how far it raises the peak of resident memory, code pages aside, to
  // within about 0.3 MB.
  void run_once() const {
    forget_peak();
    const double before = status_mb("RssAnon:"), time = ms();
    print(mb_key, std::max(status_mb("VmHWM:") - status_mb("RssFile:") - before, 0.0));
    print(ms_key, time);
  }

  // A child leaves the allocator as it was for the next contender.
  bool survives_in_child() const {
    const pid_t child = fork();
    if (child == 0)
      run_once(), _exit(0);
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
  }
};

// Takes turns, for up to 15 rounds after a warm-up; fewer where they are slow.
inline void print_medians(const Action &reset, const std::vector<Contender> &contenders) {
  std::vector<Vector> times(contenders.size());
  const double begin = thread_ms();
  for (int round = 0; round < 16 && (round < 4 || thread_ms() - begin < 2000); ++round)
    for (size_t k = 0; k < times.size(); ++k) {
      reset();
      const double ms = contenders[k].ms();
      if (round)
        times[k].insert(std::upper_bound(times[k].begin(), times[k].end(), ms), ms);
    }
  for (size_t k = 0; k < times.size(); ++k)
    print(contenders[k].ms_key, times[k][times[k].size() / 2]);
}

class Bench {
  bool once = false;
  double scale = 0;

public:
  Bench(int count, char **arguments) {
    const char *command = count > 1 ? arguments[1] : "time";
    once = std::strcmp(command, "once") == 0;
    scale = count > 2 ? std::strtod(arguments[2], nullptr) : 1;
    if ((!once && std::strcmp(command, "time") != 0) || !(scale > 0))
      fail("the commands are time SCALE and once SCALE");
  }

  // Scales the workload's long dimension. The work grows as the given power of it.
  int scaled(int size, int power = 1) const {
    size = std::max(1.0, std::round(size * std::pow(scale, 1.0 / power)));
    print("size", size);
    return size;
  }

  // `result` is zeroed before every run, and compared after. Of two lines with one key, the later
  // holds.
  void compare(Vector &result, const Action &run_primal, const Action &run_hand,
               const Action &run_generated) const {
    const Contender primal{"primal_ms", "primal_mb", run_primal},
        hand{"hand_ms", "hand_mb", run_hand},
        generated{"generated_ms", "generated_mb", run_generated};
    const Action reset = [&] { std::fill(result.begin(), result.end(), 0); };
    if (once) {
      generated.run_once();
    } else if (hand.survives_in_child() && generated.survives_in_child()) {
      print_medians(reset, {primal, hand, generated});
    } else {
      print_medians(reset, {primal, hand});
      fail("the generated derivative crashed");
    }
    const Vector got = result;
    reset();
    once ? hand.run_once() : run_hand();
    print("error", relative_error(got, result));
  }
};
