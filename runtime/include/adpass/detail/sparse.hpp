// Detects patterns, and runs plans.
#pragma once

#include "labels.hpp"
#include "maps.hpp"
#include "plans.hpp"
#include "requests.hpp"

#include <cstring>

namespace ad::detail {

/// The pattern of a map's Jacobian, from one sweep. A label is in the low bits of a tangent.
template <class F, class Map> sparsity detect(F &f, const Map &map, const input_of<Map> *x) {
  const int n = to_index(map.inputs()), m = to_index(map.outputs());
  label_sets sets(n);
  std::vector<input_of<Map>> dx(n);
  std::vector<output_of<Map>> y(m), dy(m);
  for (int col = 0; col < n; ++col) {
    const label_sets::label input = label_sets::of_input(col);
    std::memcpy(&dx[col], &input, sizeof input);
  }
  detail::push_labels<label_sets::join>(f, map, x, dx.data(), y.data(), dy.data());
  std::vector<label_sets::label> rows(m);
  for (int row = 0; row < m; ++row)
    std::memcpy(&rows[row], &dy[row], sizeof rows[row]);
  return sets.expand(rows);
}

/// Most patterns have few colours, and every direction of a sweep costs memory.
inline constexpr int colours_per_sweep = 4;

template <bool Reverse, class F, class Map>
void run_products(F &f, const Map &map, const input_of<Map> *x, const schedule &products,
                  input_of<Map> *values) {
  constexpr int width = colours_per_sweep;
  if (!products.size())
    return;
  const size_t n = map.inputs(), m = map.outputs();
  std::vector<input_of<Map>> dx(width * n);
  std::vector<output_of<Map>> y(m), dy(width * m);
  for (int first = 0; first < products.size(); first += width) {
    const int count = std::min(width, products.size() - first);
    if constexpr (Reverse) {
      for (int k = 0; k < count; ++k)
        products.seed(first + k, dy.data() + k * m);
      detail::pull_back<width>(f, map, x, dx.data(), y.data(), dy.data());
      for (int k = 0; k < count; ++k)
        products.read(first + k, dx.data() + k * n, values);
    } else {
      for (int k = 0; k < count; ++k)
        products.seed(first + k, dx.data() + k * n);
      detail::push_forward<width>(f, map, x, dx.data(), y.data(), dy.data());
      for (int k = 0; k < count; ++k)
        products.read(first + k, dy.data() + k * m, values);
    }
  }
}

template <class F, class Map, class Plan>
auto run_plan(F &f, const Map &map, const input_of<Map> *x, const Plan &plan) {
  const sparsity &pattern = plan.pattern();
  if (pattern.rows() != to_index(map.outputs()) || pattern.cols() != to_index(map.inputs()))
    fail("ADPass: the pattern's size is not that of the function's derivative");
  auto made = zeros_in<input_of<Map>>(pattern);
  detail::run_products<false>(f, map, x, plan_access::forward(plan), made.values.data());
  if constexpr (std::is_same_v<Plan, jacobian_plan>)
    detail::run_products<true>(f, map, x, plan_access::reverse(plan), made.values.data());
  return made;
}

/// Runs the plan that is given, or that of the pattern that is given, or that of the one detected.
template <class Plan, class F, class Map, class... Given>
auto sparse_derivative(F &f, const Map &map, const input_of<Map> *x, const Given &...given) {
  if constexpr (sizeof...(Given) == 0)
    return detail::run_plan(f, map, x, Plan(detail::detect(f, map, x)));
  else if constexpr ((std::is_same_v<Given, Plan> && ...))
    return detail::run_plan(f, map, x, given...);
  else
    return detail::run_plan(f, map, x, Plan(given...));
}

namespace points {

template <class F, class X> sparsity jacobian_sparsity(F &f, const X &x) {
  const auto map = detail::map_between(x, detail::sample_result(f, x));
  return detail::detect(f, map, flattened<X>(x).data());
}

template <class F, class X> sparsity hessian_sparsity(F &f, const X &x) {
  const auto map = detail::gradient_of(detail::map_between(x, result_at<F, X>{}));
  return symmetrised(detail::detect(f, map, flattened<X>(x).data()));
}

template <class F, class X, class... Given>
auto sparse_jacobian(F &f, const X &x, const Given &...given) {
  const auto map = detail::map_between(x, detail::sample_result(f, x));
  return detail::sparse_derivative<jacobian_plan>(f, map, flattened<X>(x).data(), given...);
}

template <class F, class X, class... Given>
auto sparse_hessian(F &f, const X &x, const Given &...given) {
  const auto map = detail::gradient_of(detail::map_between(x, result_at<F, X>{}));
  return detail::sparse_derivative<hessian_plan>(f, map, flattened<X>(x).data(), given...);
}

} // namespace points

namespace pointers {

template <class F, class T> sparsity jacobian_sparsity(F &f, const T *x, size_t n, size_t m) {
  return detail::detect(f, filling_map<T>{n, m}, x);
}

template <class F, class T> sparsity hessian_sparsity(F &f, const T *x, size_t n) {
  return symmetrised(detail::detect(f, detail::gradient_of(returning<F, T>{n}), x));
}

template <class F, class T, class... Given>
sparse_matrix<T> sparse_jacobian(F &f, const T *x, size_t n, size_t m, const Given &...given) {
  return detail::sparse_derivative<jacobian_plan>(f, filling_map<T>{n, m}, x, given...);
}

template <class F, class T, class... Given>
sparse_matrix<T> sparse_hessian(F &f, const T *x, size_t n, const Given &...given) {
  const auto map = detail::gradient_of(returning<F, T>{n});
  return detail::sparse_derivative<hessian_plan>(f, map, x, given...);
}

} // namespace pointers
} // namespace ad::detail
