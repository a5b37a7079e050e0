// What the other headers need from the platform.
#pragma once

#include "marks.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace ad::detail {

using std::size_t;

/// Stands for a size that is known only at run time.
inline constexpr size_t dynamic = ~size_t{0};

constexpr size_t times(size_t size, size_t factor) {
  return size == dynamic ? dynamic : size * factor;
}

template <class X> using plain = std::remove_cv_t<std::remove_reference_t<X>>;

[[noreturn]] inline void stop(const char *message) {
  std::fprintf(stderr, "%s\n", message);
  std::abort();
}

/// Throws \p Error, or stops the program where there are no exceptions.
template <class Error = std::invalid_argument> [[noreturn]] void fail(const char *message) {
#ifdef __cpp_exceptions
  throw Error(message);
#else
  stop(message);
#endif
}

template <class T> ADPASS_ANYWHERE void clear(T *numbers, size_t count) {
  for (size_t i = 0; i < count; ++i)
    numbers[i] = 0;
}

/// Zeros, which are on the stack if their number is fixed.
template <class T, size_t Size> class buffer {
public:
  ADPASS_ANYWHERE explicit buffer(size_t) { clear(numbers_, Size); }
  ADPASS_ANYWHERE T *data() { return numbers_; }
  ADPASS_ANYWHERE T &operator[](size_t i) { return numbers_[i]; }

private:
  T numbers_[Size ? Size : 1];
};

template <class T> class buffer<T, dynamic> : public std::vector<T> {
public:
  explicit buffer(size_t size) : std::vector<T>(size) {}
};

} // namespace ad::detail
