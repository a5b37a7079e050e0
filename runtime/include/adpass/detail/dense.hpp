// Gradients, products and dense matrices. Each operation has a form for points and one for
// pointers.
#pragma once

#include "maps.hpp"
#include "requests.hpp"

namespace ad {

/// A function's value, and one of its derivatives.
template <class Value, class Derivative> struct result {
  Value value;
  Derivative derivative;
};

/// A dense matrix whose size is known only at run time, stored row by row.
template <class T> struct matrix {
  std::size_t rows = 0, cols = 0;
  std::vector<T> values;

  T *operator[](std::size_t row) { return values.data() + row * cols; }
  const T *operator[](std::size_t row) const { return values.data() + row * cols; }
};

namespace detail {

template <class T> struct rows_at {
  T *values;
  size_t cols;

  T *operator[](size_t row) const { return values + row * cols; }
};

/// Spreads \p directions evenly over as few sweeps as will hold them.
constexpr int width_for(size_t directions) {
  constexpr size_t widest = 8;
  if (directions == dynamic)
    return widest;
  const size_t sweeps = (directions + widest - 1) / widest;
  return sweeps ? static_cast<int>((directions + sweeps - 1) / sweeps) : 1;
}

template <class F, class Map, class Matrix>
ADPASS_ANYWHERE void fill_by_columns(F &f, const Map &map, const input_of<Map> *x, Matrix &out) {
  constexpr int width = width_for(Map::fixed_inputs);
  const size_t n = map.inputs(), m = map.outputs();
  buffer<input_of<Map>, times(Map::fixed_inputs, width)> dx(n * width);
  buffer<output_of<Map>, times(Map::fixed_outputs, width)> dy(m * width);
  buffer<output_of<Map>, Map::fixed_outputs> y(m);
  for (size_t first = 0; first < n; first += width) {
    for (size_t k = 0; k < width && first + k < n; ++k)
      dx[k * n + first + k] = 1;
    detail::push_forward<width>(f, map, x, dx.data(), y.data(), dy.data());
    for (size_t k = 0; k < width && first + k < n; ++k) {
      dx[k * n + first + k] = 0;
      for (size_t i = 0; i < m; ++i)
        out[i][first + k] = static_cast<input_of<Map>>(dy[k * m + i]);
    }
  }
}

template <class F, class Map, class Matrix>
ADPASS_ANYWHERE void fill_by_rows(F &f, const Map &map, const input_of<Map> *x, Matrix &out) {
  constexpr int width = width_for(Map::fixed_outputs);
  const size_t n = map.inputs(), m = map.outputs();
  buffer<input_of<Map>, times(Map::fixed_inputs, width)> dx(n * width);
  buffer<output_of<Map>, times(Map::fixed_outputs, width)> dy(m * width);
  buffer<output_of<Map>, Map::fixed_outputs> y(m);
  for (size_t first = 0; first < m; first += width) {
    for (size_t k = 0; k < width && first + k < m; ++k)
      dy[k * m + first + k] = 1;
    detail::pull_back<width>(f, map, x, dx.data(), y.data(), dy.data());
    for (size_t k = 0; k < width && first + k < m; ++k)
      for (size_t j = 0; j < n; ++j)
        out[first + k][j] = dx[k * n + j];
  }
}

/// A reverse sweep costs about as much as two forward ones.
constexpr bool reverse_is_cheaper(size_t n, size_t m) { return n > 8 && m < n / 2; }

template <class F, class Map, class Matrix>
ADPASS_ANYWHERE void fill_jacobian(F &f, const Map &map, const input_of<Map> *x, Matrix &out) {
  if constexpr (Map::fixed_inputs == dynamic && Map::fixed_outputs == dynamic) {
    if (reverse_is_cheaper(map.inputs(), map.outputs()))
      detail::fill_by_rows(f, map, x, out);
    else
      detail::fill_by_columns(f, map, x, out);
  } else if constexpr (reverse_is_cheaper(Map::fixed_inputs, Map::fixed_outputs)) {
    detail::fill_by_rows(f, map, x, out);
  } else {
    detail::fill_by_columns(f, map, x, out);
  }
}

template <class Map> ADPASS_ANYWHERE auto matrix_for(const Map &map) {
  using T = input_of<Map>;
  if constexpr (Map::fixed_inputs == dynamic || Map::fixed_outputs == dynamic)
    return matrix<T>{map.outputs(), map.inputs(), std::vector<T>(map.outputs() * map.inputs())};
  else
    return std::array<std::array<T, Map::fixed_inputs>, Map::fixed_outputs>{};
}

namespace points {

template <class X, class V> ADPASS_ANYWHERE void require_same_size(const X &x, const V &v) {
  if constexpr (shape<X>::size == dynamic)
    if (detail::count_numbers(x) != detail::count_numbers(v))
      fail("ADPass: the direction's size differs from the point's");
}

template <class F, class X> ADPASS_ANYWHERE auto value_and_grad(F &f, const X &x) {
  using Y = result_at<F, X>;
  const auto map = detail::map_between(x, Y{});
  flattened<X> at(x);
  buffer<typename shape<X>::number, shape<X>::size> g(map.inputs());
  const Y value = detail::gradient(f, map, at.data(), g.data());
  return result<Y, owned<X>>{value, detail::shaped_like(x, g.data())};
}

template <class F, class X> ADPASS_ANYWHERE owned<X> grad(F &f, const X &x) {
  return points::value_and_grad(f, x).derivative;
}

template <class F, class X, class V> ADPASS_ANYWHERE auto jvp(F &f, const X &x, const V &v) {
  using Y = result_at<F, X>;
  points::require_same_size(x, v);
  const Y like = detail::sample_result(f, x);
  const auto map = detail::map_between(x, like);
  flattened<X> at(x);
  flattened<V, typename shape<X>::number> dx(v);
  buffer<typename shape<Y>::number, shape<Y>::size> y(map.outputs()), dy(map.outputs());
  detail::push_forward<1>(f, map, at.data(), dx.data(), y.data(), dy.data());
  return result<owned<Y>, owned<Y>>{detail::shaped_like(like, y.data()),
                                    detail::shaped_like(like, dy.data())};
}

template <class F, class X, class Weights>
ADPASS_ANYWHERE auto vjp(F &f, const X &x, const Weights &w) {
  using Y = result_at<F, X>;
  owned<Y> like{};
  if constexpr (shape<Y>::size == dynamic)
    shape<Weights>::resize(like, w);
  const point_map<X, Y> map{__builtin_addressof(x), detail::count_numbers(x),
                            detail::count_numbers(w)};
  flattened<X> at(x);
  flattened<Weights, typename shape<Y>::number> dy(w);
  buffer<typename shape<X>::number, shape<X>::size> dx(map.inputs());
  buffer<typename shape<Y>::number, shape<Y>::size> y(map.outputs());
  detail::pull_back<1>(f, map, at.data(), dx.data(), y.data(), dy.data());
  return result<owned<Y>, owned<X>>{detail::shaped_like(like, y.data()),
                                    detail::shaped_like(x, dx.data())};
}

template <class F, class X, class V> ADPASS_ANYWHERE owned<X> hvp(F &f, const X &x, const V &v) {
  using T = typename shape<X>::number;
  points::require_same_size(x, v);
  const auto map = detail::gradient_of(detail::map_between(x, result_at<F, X>{}));
  flattened<X> at(x);
  flattened<V, T> dx(v);
  buffer<T, shape<X>::size> g(map.inputs()), hv(map.inputs());
  detail::push_forward<1>(f, map, at.data(), dx.data(), g.data(), hv.data());
  return detail::shaped_like(x, hv.data());
}

template <class F, class X> ADPASS_ANYWHERE auto jacobian(F &f, const X &x) {
  if constexpr (std::is_floating_point_v<X>) {
    return points::jvp(f, x, X{1}).derivative;
  } else if constexpr (std::is_floating_point_v<result_at<F, X>>) {
    return points::grad(f, x);
  } else {
    const auto map = detail::map_between(x, detail::sample_result(f, x));
    auto out = detail::matrix_for(map);
    detail::fill_jacobian(f, map, flattened<X>(x).data(), out);
    return out;
  }
}

template <class F, class X> ADPASS_ANYWHERE auto hessian(F &f, const X &x) {
  if constexpr (std::is_floating_point_v<X>) {
    return points::hvp(f, x, X{1});
  } else {
    const auto map = detail::gradient_of(detail::map_between(x, result_at<F, X>{}));
    auto out = detail::matrix_for(map);
    detail::fill_by_columns(f, map, flattened<X>(x).data(), out);
    return out;
  }
}

} // namespace points

namespace pointers {

template <class F, class T> ADPASS_ANYWHERE auto value_and_grad(F &f, const T *x, size_t n, T *g) {
  return detail::gradient(f, returning<F, T>{n}, x, g);
}

template <class F, class T> ADPASS_ANYWHERE void grad(F &f, const T *x, size_t n, T *g) {
  pointers::value_and_grad(f, x, n, g);
}

template <class F, class T>
ADPASS_ANYWHERE void jvp(F &f, const T *x, size_t n, size_t m, const T *v, T *y, T *jv) {
  detail::push_forward<1>(f, filling_map<T>{n, m}, x, v, y, jv);
}

template <class F, class T>
void vjp(F &f, const T *x, size_t n, size_t m, const T *w, T *y, T *wj) {
  std::vector<T> dy(w, w + m);
  detail::pull_back<1>(f, filling_map<T>{n, m}, x, wj, y, dy.data());
}

template <class F, class T>
ADPASS_ANYWHERE void hvp(F &f, const T *x, size_t n, const T *v, T *g, T *hv) {
  detail::push_forward<1>(f, detail::gradient_of(returning<F, T>{n}), x, v, g, hv);
}

template <class F, class T> void jacobian(F &f, const T *x, size_t n, size_t m, T *values) {
  const rows_at<T> out{values, n};
  detail::fill_jacobian(f, filling_map<T>{n, m}, x, out);
}

template <class F, class T> void hessian(F &f, const T *x, size_t n, T *values) {
  const rows_at<T> out{values, n};
  detail::fill_by_columns(f, detail::gradient_of(returning<F, T>{n}), x, out);
}

} // namespace pointers
} // namespace detail
} // namespace ad
