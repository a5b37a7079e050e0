// The gradient checker, for points and for pointers.
#pragma once

#include "differences.h"
#include "maps.hpp"
#include "requests.hpp"

#include <string>

namespace ad {

/// The worst entry of a gradient. It converts to true if the gradient is right.
struct gradient_check : ad_gradient_check {
  explicit operator bool() const { return ok; }

  std::string message() const {
    char text[192];
    ad_describe_check(text, sizeof text, *this);
    return text;
  }
};

namespace detail {

template <class F, class Map> gradient_check check_map(F &f, const Map &map, input_of<Map> *x) {
  using T = input_of<Map>;
  std::vector<T> g(map.inputs());
  detail::gradient(f, map, x, g.data());

  auto moved = [&](size_t index, double step) {
    const T kept = std::exchange(x[index], static_cast<T>(x[index] + step));
    output_of<Map> value = 0;
    map.call(f, x, &value);
    x[index] = kept;
    return static_cast<double>(value);
  };
  constexpr bool single = std::is_same_v<T, float> || std::is_same_v<output_of<Map>, float>;
  const adpass_axes axes{[](void *context, size_t index, double step) {
                           return (*static_cast<decltype(moved) *>(context))(index, step);
                         },
                         &moved, single ? FLT_EPSILON : DBL_EPSILON, single ? 1e-3 : 1e-6};
  gradient_check worst{{true, 0, 0, 0, 0, 0}};
  for (size_t i = 0; i < g.size(); ++i)
    adpass_check_entry(&axes, i, static_cast<double>(x[i]), static_cast<double>(g[i]), &worst);
  return worst;
}

namespace points {
template <class F, class X> gradient_check check_gradient(F &f, const X &x) {
  return detail::check_map(f, detail::map_between(x, result_at<F, X>{}), flattened<X>(x).data());
}
} // namespace points

namespace pointers {
template <class F, class T> gradient_check check_gradient(F &f, const T *x, size_t n) {
  return detail::check_map(f, returning<F, T>{n}, std::vector<T>(x, x + n).data());
}
} // namespace pointers

} // namespace detail
} // namespace ad
