// Where x = g(x), the derivative is (1 + J + J^2 + ...) times that of g at a fixed x, and J is
// dg/dx. Each term takes one product with J, or in reverse mode with its transpose, so no matrix is
// formed. When to stop depends on the tangents, which a linear rule can't see: each mode has its
// own rule.
#pragma once

#include "differences.h"
#include "implicit.hpp"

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
  vector sample; ///< A product from the forward sweep, to tell whether J has changed since.

  vector times_jacobian(const vector &v) const {
    vector y(v.size()), jv(v.size());
    detail::push_forward<1>(g, detail::square_map<const bound_step>(x), flattened<X>(x).data(),
                            v.data(), y.data(), jv.data());
    return jv;
  }

  /// Out of line, so that all its calls round alike.
  [[gnu::noinline]] vector times_transpose(vector w) const {
    vector y(w.size()), wj(w.size());
    detail::pull_back<1>(g, detail::square_map<const bound_step>(x), flattened<X>(x).data(),
                         wj.data(), y.data(), w.data());
    return wj;
  }

  vector take_sample() const {
    vector w(detail::count_numbers(x));
    for (size_t i = 0; i < w.size(); ++i)
      w[i] = static_cast<T>(1009 + i * i % 997);
    return times_transpose(w);
  }

  /// Sums the series for \p term until each entry has settled, since their scales may differ.
  template <class Product> static vector sum(vector term, Product product) {
    constexpr size_t most_terms = 1000000;
    using limits = std::numeric_limits<T>;
    vector total(term.size()), scale(term.size());
    for (size_t k = 0;; ++k, term = product(term)) {
      bool settled = true;
      T mass = 0;
      for (size_t i = 0; i < term.size(); ++i) {
        const T size = detail::magnitude(term[i]);
        total[i] += term[i];
        scale[i] += size;
        settled &= size <= limits::epsilon() * scale[i] || size < limits::min();
        mass += scale[i];
      }
      const bool finite = adpass_is_finite(static_cast<double>(mass));
      // What is not finite from the start is passed on.
      if (!finite && k < 2)
        return vector(total.size(), mass);
      if (finite && settled)
        return total;
      if (!finite || k == most_terms)
        stop("ADPass: the step of ad::fixed_point doesn't contract at its solution, or too slowly; "
             "use "
             "ad::implicit");
    }
  }

  [[clang::annotate("ad_detail_reads")]] static series *copy(const series *s) {
    return new series(*s);
  }

  static void forward(const series *s, const series *, const T *, const T *db, T *d, T *dd,
                      size_t n) {
    derivative_of_fixed_point();
    const std::unique_ptr<series> kept(copy(s));
    const vector total =
        sum(vector(db, db + n), [&](const vector &v) { return kept->times_jacobian(v); });
    for (size_t i = 0; i < n; ++i)
      d[i] = 0, dd[i] = total[i];
  }

  static void *augmented(const series *s, const series *, const T *, T *, T *d, T *, size_t n) {
    derivative_of_fixed_point();
    series *kept = copy(s);
    kept->sample = kept->take_sample();
    clear(d, n);
    return kept;
  }

  static void reverse(const series *, const series *, const T *, T *db, T *, T *dd, size_t n,
                      void *tape) {
    const std::unique_ptr<series> kept(static_cast<series *>(tape));
    const vector again = kept->take_sample();
    for (size_t i = 0; i < n; ++i)
      if (again[i] < kept->sample[i] || again[i] > kept->sample[i])
        stop("ADPass: what the step of ad::fixed_point captures has changed before the reverse "
             "sweep; pass that after the solver");
    const vector total =
        sum(vector(dd, dd + n), [&](const vector &w) { return kept->times_transpose(w); });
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
