// Typed rules. Under a request, a call to f goes to a substitute, which is ordinary code to both
// modes. It gives the rule values that have no derivative, and tangents that are zeros with one.
// What the rule makes of those zeros has f's derivative, and reverse mode transposes it as usual.
#pragma once

#include "maps.hpp"

namespace ad::detail {

/// \p value, with the derivative of \p model. An outer request sees only the value.
template <class T>
[[clang::annotate("ad_detail_given")]] ADPASS_ANYWHERE T given(T value, T /*model*/) {
  return value;
}

/// The same, where the plugin checks that the result is used linearly.
template <class T>
[[clang::annotate("ad_detail_tangent")]] ADPASS_ANYWHERE T tangent(T zero, T /*model*/) {
  return zero;
}

/// \p value, with the derivative that a rule has computed in \p change. What the value owes to data
/// that has no tangent, such as a global, is added.
template <class T>
[[clang::annotate("ad_detail_ruled")]] ADPASS_ANYWHERE T ruled(T value, T /*change*/) {
  return value;
}

template <class T> AD_INACTIVE ADPASS_ANYWHERE T inactive(T number) { return number; }

/// A point like \p x, of its numbers after \p change. It shares no variable with active numbers,
/// since the plugin takes a variable to be active as a whole.
template <class To, class X, class Change>
ADPASS_ANYWHERE To transformed(const X &x, Change change) {
  To to{};
  shape<X>::resize(to, x);
  flattened<X> flat(x);
  size_t i = 0;
  auto visit = [&](auto &number) {
    number = static_cast<plain<decltype(number)>>(change(flat[i++]));
  };
  shape<To>::each(to, visit);
  return to;
}

/// Sets \p to to what a rule has returned.
template <class To, class X, class Change>
ADPASS_ANYWHERE void combine(To &to, const X &value, const Change &change) {
  using T = typename shape<X>::number;
  static_assert(shape<X>::size == shape<Change>::size,
                "ADPass: a tangent must have the shape of its value");
  const size_t n = detail::count_numbers(value);
  if constexpr (shape<X>::size == dynamic)
    if (n != detail::count_numbers(change))
      stop("ADPass: a rule's tangent must have the size of its value");
  flattened<X> flat(value);
  flattened<Change, T> slopes(change);
  for (size_t i = 0; i < n; ++i)
    flat[i] = detail::ruled<T>(flat[i], slopes[i]);
  detail::unflatten(to, value, flat.data());
}

/// Whether a function can write through a parameter of type P.
template <class P>
inline constexpr bool is_output =
    is_writable_view<plain<P>> ||
    (std::is_lvalue_reference_v<P> && !std::is_const_v<std::remove_reference_t<P>>) ||
    (std::is_pointer_v<P> && !std::is_const_v<std::remove_pointer_t<P>> &&
     !std::is_function_v<std::remove_pointer_t<P>>);

/// What a rule is given for a parameter of type P: here the argument itself.
template <class P, bool = shape_of<P>::valid> struct passed {
  static_assert(
      !is_output<P> || std::is_integral_v<std::remove_pointer_t<plain<P>>>,
      "ADPass: AD_RULE must see all that the function writes; return it, or take it as "
      "a reference to a point or a std::span, or use AD_FORWARD_RULE and AD_REVERSE_RULE");
  using copy = char;

  ADPASS_ANYWHERE static copy value(P &) { return 0; }
  ADPASS_ANYWHERE static copy change(P &) { return 0; }
  ADPASS_ANYWHERE static auto arguments(P &x, copy &, copy &) { return std::tie(x); }
  ADPASS_ANYWHERE static void finish(P &, copy &, copy &) {}
};

/// A point is given as a copy, and then its tangent.
template <class P> struct passed<P, true> {
  using copy = owned<P>;
  using T = typename shape_of<P>::number;

  ADPASS_ANYWHERE static copy value(P &x) {
    return detail::transformed<copy>(x, [](T number) { return detail::given<T>(number, 0); });
  }
  ADPASS_ANYWHERE static copy change(P &x) {
    return detail::transformed<copy>(x, [](T number) { return detail::tangent<T>(0, number); });
  }
  ADPASS_ANYWHERE static auto arguments(P &, copy &x, copy &dx) { return std::tie(x, dx); }
  ADPASS_ANYWHERE static void finish(P &original, copy &x, copy &dx) {
    if constexpr (is_output<P>)
      detail::combine(original, x, dx);
  }
};

template <class Rule, class Result, class... P> struct rule_call {
  ADPASS_ANYWHERE static Result apply(P &...args, typename passed<P>::copy... x,
                                      typename passed<P>::copy... dx) {
    Rule rule;
    auto arguments = std::tuple_cat(passed<P>::arguments(args, x, dx)...);
    constexpr auto all = std::make_index_sequence<std::tuple_size_v<decltype(arguments)>>{};
    if constexpr (std::is_void_v<Result>) {
      detail::call_with_members(rule, arguments, all);
      (passed<P>::finish(args, x, dx), ...);
    } else if constexpr (std::is_integral_v<Result> || std::is_enum_v<Result>) {
      const Result status = detail::call_with_members(rule, arguments, all);
      (passed<P>::finish(args, x, dx), ...);
      return status;
    } else {
      static_assert(shape<plain<Result>>::valid && !std::is_reference_v<Result> && !is_view<Result>,
                    "ADPass: AD_RULE needs a function that returns a point, an integer or nothing");
      const auto [y, dy] = detail::call_with_members(rule, arguments, all);
      (passed<P>::finish(args, x, dx), ...);
      plain<Result> result{};
      detail::combine(result, y, dy);
      return result;
    }
  }

  ADPASS_ANYWHERE static Result substitute(P... args) {
    return apply(args..., passed<P>::value(args)..., passed<P>::change(args)...);
  }
};

template <class F> struct substitution {
  F *original, *replacement;
};

template <class Rule, class Result, class... P>
ADPASS_ANYWHERE constexpr substitution<Result(P...)> with_rule(Result (*f)(P...)) {
  return {f, &rule_call<Rule, Result, P...>::substitute};
}

} // namespace ad::detail

// The rule is an expression, so that it may be a lambda, a template or an overloaded function.
#define ADPASS_RULE(place, number, f, ...)                                                         \
  namespace {                                                                                      \
  struct ADPASS_JOIN(adpass_rule_, number) {                                                       \
    template <class... AdpassArgs>                                                                 \
    ADPASS_ANYWHERE auto operator()(AdpassArgs &...adpass_args) const {                            \
      return (__VA_ARGS__)(adpass_args...);                                                        \
    }                                                                                              \
  };                                                                                               \
  }                                                                                                \
  __attribute__((used, place)) static const auto ADPASS_JOIN(__ad_register_substitute_, number) =  \
      ::ad::detail::with_rule<ADPASS_JOIN(adpass_rule_, number)>(f)
