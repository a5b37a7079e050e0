// Derivatives of a solution from the equation that it solves, and not from the solver's steps.
#pragma once

#include "dense.hpp"
#include "rules.hpp"

namespace ad::detail {

template <class T> ADPASS_ANYWHERE T magnitude(T x) { return x < 0 ? -x : x; }

template <class Solve> AD_INACTIVE ADPASS_ANYWHERE auto run_solver(Solve &solve) {
  const auto &x = solve();
  using X = plain<decltype(x)>;
  static_assert(shape<X>::valid, "ADPass: the solver must take nothing, and return a point");
  return detail::shaped_like(x, flattened<X>(x).data());
}

/// The map of \p f, which must give as many numbers as \p x has.
template <class F, class X> ADPASS_ANYWHERE auto square_map(const X &x) {
  using Y = result_at<F, X>;
  static_assert(shape<Y>::valid && (shape<Y>::size == shape<X>::size || shape<Y>::size == dynamic),
                "ADPass: the residual or step must take the solution, and return as many numbers");
  const size_t n = detail::count_numbers(x);
  return point_map<X, Y>{__builtin_addressof(x), n, n};
}

/// A square matrix, and then its LU factors with partial pivoting.
template <class T, size_t Size> class factors {
public:
  ADPASS_ANYWHERE explicit factors(size_t n) : n_(n), entries_(n * n), pivots_(n) {}
  ADPASS_ANYWHERE T *operator[](size_t row) { return entries_.data() + row * size(); }

  ADPASS_ANYWHERE void factorise() {
    factors &a = *this;
    for (size_t k = 0; k < size(); ++k) {
      size_t &pivot = pivots_[k] = k;
      for (size_t i = k + 1; i < size(); ++i)
        pivot = detail::magnitude(a[i][k]) > detail::magnitude(a[pivot][k]) ? i : pivot;
      for (size_t j = 0; j < size(); ++j)
        swap(a[k][j], a[pivot][j]);
      for (size_t i = k + 1; i < size(); ++i) {
        const T ratio = a[i][k] /= a[k][k];
        for (size_t j = k + 1; j < size(); ++j)
          a[i][j] -= ratio * a[k][j];
      }
    }
  }

  template <class U> ADPASS_ANYWHERE void solve(U *b) {
    factors &a = *this;
    for (size_t i = 0; i < size(); ++i) {
      swap(b[i], b[pivots_[i]]);
      for (size_t j = 0; j < i; ++j)
        b[i] -= static_cast<U>(a[i][j]) * b[j];
    }
    for (size_t i = size(); i--;) {
      for (size_t j = i + 1; j < size(); ++j)
        b[i] -= static_cast<U>(a[i][j]) * b[j];
      b[i] /= static_cast<U>(a[i][i]);
    }
  }

private:
  ADPASS_ANYWHERE size_t size() const { return Size == dynamic ? n_ : Size; }
  template <class U> ADPASS_ANYWHERE static void swap(U &a, U &b) {
    const U kept = a;
    a = b;
    b = kept;
  }

  size_t n_;
  buffer<T, times(Size, Size)> entries_;
  buffer<size_t, Size> pivots_;
};

/// Where r(x) = 0, the derivative is -(dr/dx)^-1 times that of r at a fixed x.
template <class R, class X> struct root {
  using T = typename shape<X>::number;

  /// Only an outer request differentiates the frozen functions.
  [[clang::annotate("ad_detail_frozen")]] ADPASS_ANYWHERE static void
  factorise(R &residual, const X &like, const T *x, factors<T, shape<X>::size> &jacobian) {
    detail::fill_by_columns(residual, detail::square_map<R>(like), x, jacobian);
    jacobian.factorise();
  }

  [[clang::annotate("ad_detail_frozen")]] ADPASS_ANYWHERE static void
  fix(R &residual, const X &like, const T *found, T *x, size_t n) {
    attach(residual, like, found, x, n);
  }

  ADPASS_ANYWHERE static void with_derivative(R &residual, const X &like, const T *found, T *x,
                                              size_t n) {
    const auto map = detail::square_map<R>(like);
    buffer<T, shape<X>::size> fixed(n);
    fix(residual, like, found, fixed.data(), n);
    factors<T, shape<X>::size> jacobian(n);
    factorise(residual, like, fixed.data(), jacobian);
    buffer<output_of<decltype(map)>, shape<X>::size> step(n);
    map.call(residual, fixed.data(), step.data());
    jacobian.solve(step.data());
    for (size_t i = 0; i < n; ++i)
      x[i] = detail::given<T>(fixed[i], static_cast<T>(-step[i]));
  }

  /// Copies what the solver has found. This is the call that has the rule, at every order.
  [[clang::annotate("ad_register_substitute", &with_derivative)]] ADPASS_ANYWHERE static void
  attach(R & /*residual*/, const X & /*like*/, const T *found, T *x, size_t n) {
    for (size_t i = 0; i < n; ++i)
      x[i] = found[i];
    (void)&with_derivative; // An annotation instantiates nothing.
  }
};

} // namespace ad::detail
