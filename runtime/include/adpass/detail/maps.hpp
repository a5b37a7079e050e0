// A map presents a user's function as one from an array of numbers to another, so that each
// derivative is written once, whatever the function takes and returns. A map has
//
//   input, output                  the types of the numbers
//   fixed_inputs, fixed_outputs    how many there are, or `dynamic`
//   inputs(), outputs()            the same at run time
//   call(f, x, y)                  which overwrites all of y
//
// It doesn't hold f, because the plugin can't follow a function's address through memory.
#pragma once

#include "shape.hpp"

namespace ad::detail {

/// Returned in place of a result when there is no way to call a function.
struct not_callable {};

// These are functions because std::is_invocable doesn't see a `__device__` call operator.
template <class F, class... Args>
ADPASS_ANYWHERE auto try_call(int) -> decltype(std::declval<F &>()(std::declval<Args>()...));
template <class F, class... Args> ADPASS_ANYWHERE not_callable try_call(...);

template <class F, class... Args> using result_of = decltype(try_call<F, Args...>(0));
template <class F, class... Args>
inline constexpr bool callable = !std::is_same_v<result_of<F, Args...>, not_callable>;

struct only_floating {
  template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0>
  ADPASS_ANYWHERE operator T() const;
};

/// Whether the second parameter is floating, as in `f(x, time)`, so that it must not get a size.
template <class F, class P>
ADPASS_ANYWHERE auto try_floating(int)
    -> decltype(std::declval<F &>()(std::declval<P>(), {only_floating{}}), std::true_type{});
template <class F, class P> ADPASS_ANYWHERE std::false_type try_floating(...);

template <class F, class P> constexpr bool takes_size() {
  if constexpr (decltype(try_floating<F, P>(0))::value)
    return false;
  else
    return callable<F, P, size_t>;
}

template <class F, class T> ADPASS_ANYWHERE auto call_with_pointer(F &f, T *x, size_t n) {
  if constexpr (callable<F, T *>)
    return f(x);
  else if constexpr (takes_size<F, T *>())
    return f(x, n);
  else
    return not_callable{};
}

template <class X, class = void> inline constexpr bool is_row = false;
template <class X>
inline constexpr bool is_row<X, std::void_t<typename shape<X>::element>> =
    std::is_floating_point_v<typename shape<X>::element::argument>;

template <class F, class X> inline constexpr bool takes_members = false;
template <class F, class... Member>
inline constexpr bool takes_members<F, std::tuple<Member...>> = callable<F, Member &...>;

template <class F, class Tuple, size_t... Index>
ADPASS_ANYWHERE auto call_with_members(F &f, Tuple &x, std::index_sequence<Index...>) {
  return f(std::get<Index>(x)...);
}

template <class F, class X> ADPASS_ANYWHERE auto call_as_given(F &f, X &x) {
  if constexpr (takes_members<F, X>)
    return detail::call_with_members(f, x, std::make_index_sequence<std::tuple_size_v<X>>{});
  else if constexpr (callable<F, X &>)
    return f(x);
  else if constexpr (is_row<X>)
    return detail::call_with_pointer(f, std::data(x), std::size(x));
  else
    return not_callable{};
}

/// A result that is one of Eigen's expressions is evaluated while the point lasts.
template <class F, class X> ADPASS_ANYWHERE auto call_with_point(F &f, X &x) {
  using Y = decltype(detail::call_as_given(f, x));
  if constexpr (is_eigen<Y>)
    return owned<Y>(detail::call_as_given(f, x));
  else
    return detail::call_as_given(f, x);
}

template <class F, class X>
using result_at = decltype(detail::call_with_point(std::declval<F &>(),
                                                   std::declval<typename shape<X>::argument &>()));

template <class F, class T>
using result_at_pointer =
    decltype(detail::call_with_pointer(std::declval<F &>(), std::declval<const T *>(), 0));

template <class F, class T> constexpr bool fills_pointer() {
  if constexpr (callable<F, const T *, T *>)
    return std::is_void_v<result_of<F, const T *, T *>>;
  else
    return std::is_void_v<result_of<F, const T *, size_t, T *, size_t>>;
}

/// A function that takes a point of type X and returns one of type Y.
template <class X, class Y> struct point_map {
  using input = typename shape<X>::number;
  using output = typename shape<Y>::number;
  static constexpr size_t fixed_inputs = shape<X>::size, fixed_outputs = shape<Y>::size;

  const X *like;
  size_t n, m;

  ADPASS_ANYWHERE size_t inputs() const { return fixed_inputs == dynamic ? n : fixed_inputs; }
  ADPASS_ANYWHERE size_t outputs() const { return fixed_outputs == dynamic ? m : fixed_outputs; }

  template <class F> ADPASS_ANYWHERE void call(F &f, const input *x, output *y) const {
    typename shape<X>::argument point{};
    detail::unflatten(point, *like, x);
    const Y value = detail::call_with_point(f, point);
    if constexpr (fixed_outputs == dynamic)
      if (detail::count_numbers(value) != m)
        fail("ADPass: the size of f's result differs from that of the weights, or between calls");
    detail::flatten(value, y);
  }
};

/// Something with the sizes of f's result. Calls f only if its type doesn't tell them.
template <class F, class X> ADPASS_ANYWHERE result_at<F, X> sample_result(F &f, const X &x) {
  if constexpr (shape<result_at<F, X>>::size == dynamic) {
    typename shape<X>::argument point{};
    detail::unflatten(point, x, flattened<X>(x).data());
    return detail::call_with_point(f, point);
  } else {
    return {};
  }
}

template <class X, class Y> ADPASS_ANYWHERE point_map<X, Y> map_between(const X &x, const Y &y) {
  return {__builtin_addressof(x), detail::count_numbers(x), detail::count_numbers(y)};
}

/// A function that reads an array and returns a number.
template <class T, class Result> struct returning_map {
  using input = T;
  using output = Result;
  static constexpr size_t fixed_inputs = dynamic, fixed_outputs = 1;

  size_t n;

  ADPASS_ANYWHERE size_t inputs() const { return n; }
  ADPASS_ANYWHERE size_t outputs() const { return 1; }

  template <class F> ADPASS_ANYWHERE void call(F &f, const T *x, Result *y) const {
    *y = detail::call_with_pointer(f, x, n);
  }
};

template <class F, class T> using returning = returning_map<T, result_at_pointer<F, T>>;

/// A function that reads one array and fills another, or adds to it.
template <class T> struct filling_map {
  using input = T;
  using output = T;
  static constexpr size_t fixed_inputs = dynamic, fixed_outputs = dynamic;

  size_t n, m;

  ADPASS_ANYWHERE size_t inputs() const { return n; }
  ADPASS_ANYWHERE size_t outputs() const { return m; }

  template <class F> ADPASS_ANYWHERE void call(F &f, const T *x, T *y) const {
    clear(y, m);
    if constexpr (callable<F, const T *, T *>)
      f(x, y);
    else
      f(x, n, y, m);
  }
};

} // namespace ad::detail
