// Every request that the header makes. Each differentiates a map, in `Width` directions whose
// arrays lie one after another.
#pragma once

#include "support.hpp"

namespace ad::detail {

// The namespace and the suffixes keep these apart from a program's own declarations.
#ifdef __CUDA_ARCH__
extern __attribute__((device)) int ad_const, ad_dup, ad_dupv, ad_width, ad_join;
#else
extern int ad_const, ad_dup, ad_dupv, ad_width, ad_join;
#endif
template <class... Args> ADPASS_ANYWHERE void __fwddiff_adpass(void *, Args...);
template <class... Args> ADPASS_ANYWHERE void __autodiff_adpass(void *, Args...);

template <class Map> using input_of = typename Map::input;
template <class Map> using output_of = typename Map::output;

template <class F, class Map>
ADPASS_ANYWHERE void evaluate(F *f, const Map *map, const input_of<Map> *x, output_of<Map> *y) {
  map->call(*f, x, y);
}

// A request's first arguments. They are untyped, since a template that is never defined can't be
// instantiated with the type of a lambda.
#define ADPASS_TARGET (reinterpret_cast<void *>(&evaluate<F, Map>))
#define ADPASS_CONSTANTS                                                                           \
  ad_const, reinterpret_cast<const void *>(__builtin_addressof(f)), ad_const,                      \
      static_cast<const void *>(&map)

/// Overwrites \p y, and \p dy with the Jacobian times \p dx.
template <int Width, class F, class Map>
ADPASS_ANYWHERE void push_forward(F &f, const Map &map, const input_of<Map> *x,
                                  const input_of<Map> *dx, output_of<Map> *y, output_of<Map> *dy) {
  if constexpr (Width == 1)
    __fwddiff_adpass(ADPASS_TARGET, ADPASS_CONSTANTS, ad_dup, x, dx, ad_dup, y, dy);
  else
    __fwddiff_adpass(ADPASS_TARGET, ad_width, Width, ADPASS_CONSTANTS, ad_dupv,
                     map.inputs() * sizeof *x, x, dx, ad_dupv, map.outputs() * sizeof *y, y, dy);
}

/// Overwrites \p y, and \p dx with \p dy times the Jacobian. Leaves zeros in \p dy.
template <int Width, class F, class Map>
ADPASS_ANYWHERE void pull_back(F &f, const Map &map, const input_of<Map> *x, input_of<Map> *dx,
                               output_of<Map> *y, output_of<Map> *dy) {
  // On a device, adding to a shadow is plain only if the request names a variable of its own.
  constexpr bool local = Map::fixed_inputs != dynamic && Map::fixed_inputs != 0;
  input_of<Map> sums[local ? Width * Map::fixed_inputs : 1];
  clear(local ? sums : dx, Width * map.inputs());
  if constexpr (Width == 1)
    __autodiff_adpass(ADPASS_TARGET, ADPASS_CONSTANTS, ad_dup, x, local ? sums : dx, ad_dup, y, dy);
  else
    __autodiff_adpass(ADPASS_TARGET, ad_width, Width, ADPASS_CONSTANTS, ad_dupv,
                      map.inputs() * sizeof *x, x, local ? sums : dx, ad_dupv,
                      map.outputs() * sizeof *y, y, dy);
  if constexpr (local)
    for (size_t i = 0; i < Width * Map::fixed_inputs; ++i)
      dx[i] = sums[i];
}

/// Forward mode with labels for tangents, which \p Join combines.
template <unsigned (*Join)(unsigned, unsigned), class F, class Map>
void push_labels(F &f, const Map &map, const input_of<Map> *x, const input_of<Map> *dx,
                 output_of<Map> *y, output_of<Map> *dy) {
  __fwddiff_adpass(ADPASS_TARGET, ad_join, Join, ADPASS_CONSTANTS, ad_dup, x, dx, ad_dup, y, dy);
}

#undef ADPASS_CONSTANTS
#undef ADPASS_TARGET

/// Overwrites \p g with the gradient of a map that has one output, and returns that output.
template <class F, class Map>
ADPASS_ANYWHERE output_of<Map> gradient(F &f, const Map &map, const input_of<Map> *x,
                                        input_of<Map> *g) {
  output_of<Map> value = 0, seed = 1;
  detail::pull_back<1>(f, map, x, g, &value, &seed);
  return value;
}

/// The gradient as a map of its own, whose Jacobian is the Hessian.
template <class Map> struct gradient_map {
  using input = input_of<Map>;
  using output = input;
  static constexpr size_t fixed_inputs = Map::fixed_inputs, fixed_outputs = fixed_inputs;

  Map inner;

  ADPASS_ANYWHERE size_t inputs() const { return inner.inputs(); }
  ADPASS_ANYWHERE size_t outputs() const { return inner.inputs(); }

  template <class F> ADPASS_ANYWHERE void call(F &f, const input *x, input *g) const {
    detail::gradient(f, inner, x, g);
  }
};

template <class Map> ADPASS_ANYWHERE gradient_map<Map> gradient_of(const Map &map) { return {map}; }

} // namespace ad::detail
