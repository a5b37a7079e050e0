// Where x = g(x), the derivative is (1 + J + J^2 + ...) times that of g at a fixed x, and J is
// dg/dx. Each term takes one product with J, or in reverse mode with its transpose, so no matrix is
// formed. When to stop depends on the tangents, which a linear rule can't see: each mode has its
// own rule.
#pragma once

#include "implicit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

namespace ad::detail {

/// An outer request would need the derivative of the series, and is refused in this function's
/// name.
[[clang::annotate("ad_detail_refused")]] inline void derivative_of_fixed_point() {}

/// All that the series needs, copied so that it outlasts the forward sweep.
template <class G, class X, class... P> struct series {
  using T = typename shape<X>::number;
  using vector = std::vector<T>;

  struct bound_step {
    G step;
    std::tuple<owned<P>...> parameters;

    owned<X> operator()(const X &x) const {
      return std::apply([&](const auto &...p) { return owned<X>(step(x, p...)); }, parameters);
    }
  } g;
  X x;
  vector image;

  /// Returns the sum of the series for \p term, by \p Product with J.
  template <class Product> vector sum(vector term, Product product) const {
    constexpr size_t most_terms = 1000000;
    const auto norm = [](const vector &v) {
      T largest = 0;
      for (const T entry : v)
        largest = std::isnan(entry) || std::abs(entry) > largest ? std::abs(entry) : largest;
      return largest;
    };
    vector total = term, next(term.size()), y(term.size());
    flattened<X> at(x);
    if (!std::isfinite(norm(term)))
      return vector(term.size(), std::numeric_limits<T>::quiet_NaN());
    for (size_t k = 0; norm(term) > std::numeric_limits<T>::epsilon() * norm(total); ++k) {
      product(detail::square_map<const bound_step>(x), at.data(), term.data(), y.data(),
              next.data());
      term.swap(next);
      for (size_t i = 0; i < total.size(); ++i)
        total[i] += term[i];
      if (k == most_terms || !std::isfinite(norm(total)))
        stop("ADPass: the step of ad::fixed_point doesn't contract at its solution; use "
             "ad::implicit");
    }
    return total;
  }

  /// Out of line, so that both calls round alike.
  [[gnu::noinline]] vector evaluate() const {
    vector y(detail::count_numbers(x));
    detail::flatten(g(x), y.data());
    return y;
  }

  bool still_gives_image() const {
    const auto same = [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    return std::equal(image.begin(), image.end(), evaluate().begin(), same);
  }

  [[clang::annotate("ad_detail_reads")]] static series *copy(const series *s) {
    return new series(*s);
  }

  static void forward(const series *s, const series *, const T *, const T *db, T *d, T *dd,
                      size_t n) {
    derivative_of_fixed_point();
    const std::unique_ptr<series> kept(copy(s));
    const vector total =
        kept->sum(vector(db, db + n), [&](const auto &map, T *at, T *v, T *y, T *jv) {
          detail::push_forward<1>(std::as_const(kept->g), map, at, v, y, jv);
        });
    for (size_t i = 0; i < n; ++i)
      d[i] = 0, dd[i] = total[i];
  }

  static void *augmented(const series *s, const series *, const T *, T *, T *d, T *, size_t n) {
    derivative_of_fixed_point();
    series *kept = copy(s);
    kept->image = kept->evaluate();
    clear(d, n);
    return kept;
  }

  static void reverse(const series *, const series *, const T *, T *db, T *, T *dd, size_t n,
                      void *tape) {
    const std::unique_ptr<series> kept(static_cast<series *>(tape));
    if (!kept->still_gives_image())
      stop("ADPass: what the step of ad::fixed_point captures has changed before the reverse "
           "sweep; pass that after the solver");
    const vector total =
        kept->sum(vector(dd, dd + n), [&](const auto &map, T *at, T *w, T *y, T *wj) {
          detail::pull_back<1>(std::as_const(kept->g), map, at, wj, y, w);
        });
    for (size_t i = 0; i < n; ++i)
      db[i] += total[i], dd[i] = 0;
  }

  /// Zeros in \p d, whose derivative is the series for that of \p b.
  [[clang::annotate("ad_register_derivative", &forward),
    clang::annotate("ad_register_gradient", &augmented, &reverse)]] static void
  apply(const series * /*s*/, const T * /*b*/, T *d, size_t n) {
    clear(d, n);
    (void)&forward, (void)&augmented, (void)&reverse; // An annotation instantiates nothing.
  }

  AD_INACTIVE static series describe(const G &step, const X &x, const P &...p) {
    return {{step, {detail::shaped_like(p, flattened<P>(p).data())...}}, x, {}};
  }

  static void with_derivative(const G &step, const X &x, X &solution, const P &...p) {
    const series s = describe(step, x, p...);
    const size_t n = detail::count_numbers(x);
    const owned<X> image(step(x, p...));
    if (detail::count_numbers(image) != n)
      stop("ADPass: the step of ad::fixed_point must return a point of the solution's size");
    flattened<X> found(x);
    vector d(n);
    apply(&s, flattened<X>(image).data(), d.data(), n);
    for (size_t i = 0; i < n; ++i)
      d[i] += found[i];
    detail::unflatten(solution, x, d.data());
  }

  [[clang::annotate("ad_register_substitute", &with_derivative)]] static void
  attach(const G & /*step*/, const X &x, X &solution, const P &.../*p*/) {
    solution = x;
    (void)&with_derivative;
  }
};

} // namespace ad::detail
