// Points: the types that can be differentiated, each seen as a sequence of numbers. To accept
// another type everywhere, specialise `shape` with these members:
//
//   valid            true
//   size             how many numbers it holds, or `dynamic`
//   number           the widest of their types
//   argument         a modifiable copy, which is what f receives
//   owned            the type of a derivative with this shape
//   resize(to, x)    gives `to`, an `argument` or an `owned`, the sizes of x
//   each(x, visit)   visits the numbers in order
#pragma once

#include "members.hpp"

#include <array>
#include <tuple>
#include <utility>
#if __cplusplus >= 202002L
#include <span>
#endif

namespace ad::detail {

template <class X> struct shape;
template <class X> using shape_of = shape<plain<X>>;
template <class X> using owned = typename shape_of<X>::owned;

/// Whether X refers to numbers that it doesn't own, and whether it can change them.
template <class X, class = void> inline constexpr bool is_view = false;
template <class X>
inline constexpr bool is_view<X, std::void_t<typename X::PlainObject>> =
    !std::is_base_of_v<typename X::PlainObject, X>;

template <class X, class = void> inline constexpr bool is_writable_view = false;
template <class X>
inline constexpr bool is_writable_view<X, std::void_t<decltype(*std::declval<X &>().data() = {})>> =
    is_view<X>;

/// A container or a struct can't be copied with numbers of its own, if it has a view in it.
template <class X> inline constexpr bool has_view = is_view<std::remove_all_extents_t<X>>;
template <class... Member>
inline constexpr bool has_view<std::tuple<Member...>> = (has_view<plain<Member>> || ...);
template <class A, class B>
inline constexpr bool has_view<std::pair<A, B>> = has_view<std::tuple<A, B>>;

template <class X> struct leaf_shape {
  static constexpr bool valid = std::is_floating_point_v<X> && !std::is_const_v<X>;
  static constexpr size_t size = 1;
  using number = std::conditional_t<valid, X, float>;
  using argument = number;
  using owned = number;

  ADPASS_ANYWHERE static void resize(number &, const number &) {}
  template <class Y, class Visit> ADPASS_ANYWHERE static void each(Y &x, Visit &visit) { visit(x); }
};

template <class Element, size_t Length> struct sequence_shape {
  using element = shape<Element>;
  static constexpr bool valid = element::valid && !has_view<Element>;
  static constexpr size_t size = Length == dynamic ? dynamic : times(element::size, Length);
  using number = typename element::number;

  template <class X> ADPASS_ANYWHERE static size_t length(const X &x) {
    if constexpr (Length == dynamic)
      return x.size();
    else
      return Length;
  }
  template <class To, class X> ADPASS_ANYWHERE static void resize(To &to, const X &x) {
    if constexpr (Length == dynamic && !is_view<To>)
      to = To(x.size());
    if constexpr (element::size == dynamic)
      for (size_t i = 0, n = length(x); i < n; ++i)
        element::resize(to[i], x[i]);
  }
  template <class X, class Visit> ADPASS_ANYWHERE static void each(X &x, Visit &visit) {
    for (size_t i = 0, n = length(x); i < n; ++i)
      element::each(x[i], visit);
  }
};

template <class... Member> struct record_shape {
  static constexpr bool valid = (shape<Member>::valid && ...);
  static constexpr size_t size =
      ((shape<Member>::size == dynamic) || ...) ? dynamic : (shape<Member>::size + ... + 0);
  using number = std::common_type_t<float, typename shape<Member>::number...>;
};

template <class Indices, class... Member> struct tuple_shape;
template <size_t... Index, class... Member>
struct tuple_shape<std::index_sequence<Index...>, Member...> : record_shape<Member...> {
  template <class To, class X> ADPASS_ANYWHERE static void resize(To &to, const X &x) {
    (shape<Member>::resize(std::get<Index>(to), std::get<Index>(x)), ...);
  }
  template <class X, class Visit> ADPASS_ANYWHERE static void each(X &x, Visit &visit) {
    (shape<Member>::each(std::get<Index>(x), visit), ...);
  }
};

template <class X, class = void> struct other_shape : leaf_shape<X> {};

template <class... Member>
std::conditional_t<has_view<std::tuple<Member...>>, record_shape<int>, record_shape<Member...>>
    record_of(member_types<Member...>);

template <class X>
struct other_shape<X, std::enable_if_t<has_members<X>()>>
    : decltype(detail::record_of(detail::types_of(std::declval<X &>()))) {
  using argument = X;
  using owned = X;

  ADPASS_ANYWHERE static void resize(X & to, const X &x) {
    auto members = detail::members_of(to);
    shape<decltype(members)>::resize(members, detail::members_of(x));
  }
  template <class Y, class Visit> ADPASS_ANYWHERE static void each(Y & x, Visit & visit) {
    auto members = detail::members_of(x);
    shape<decltype(members)>::each(members, visit);
  }
};

// Eigen's types are known by their members, so that it needn't be included first, or at all.
template <class X, class = void> inline constexpr bool is_eigen = false;
template <class X>
inline constexpr bool is_eigen<X, std::void_t<typename X::PlainObject, typename X::StorageKind,
                                              decltype(std::declval<X &>().array())>> = true;

template <class X> struct other_shape<X, std::enable_if_t<is_eigen<X>>> {
  using number = typename X::Scalar;
  using argument = typename X::PlainObject;
  using owned = argument;
  static constexpr bool valid = std::is_floating_point_v<number>;
  static constexpr size_t size = X::SizeAtCompileTime < 0 ? dynamic : size_t(X::SizeAtCompileTime);

  template <class To, class Y> ADPASS_ANYWHERE static void resize(To &to, const Y &x) {
    to.resize(x.rows(), x.cols());
  }
  template <class Y, class Visit> ADPASS_ANYWHERE static void each(Y &x, Visit &visit) {
    if constexpr (std::is_const_v<Y>)
      by_columns(x.eval(), visit);
    else
      by_columns(x, visit);
  }
  template <class Y, class Visit> ADPASS_ANYWHERE static void by_columns(Y &x, Visit &visit) {
    for (decltype(x.cols()) j = 0; j < x.cols(); ++j)
      for (decltype(j) i = 0; i < x.rows(); ++i)
        visit(x(i, j));
  }
};

template <class X> struct shape : other_shape<X> {};

template <class Element, size_t N> struct shape<Element[N]> : sequence_shape<Element, N> {
  using argument = Element[N];
  using owned = std::array<detail::owned<Element>, N>;
};

template <class Element, size_t N>
struct shape<std::array<Element, N>> : sequence_shape<Element, N> {
  using argument = std::array<Element, N>;
  using owned = argument;
};

template <class Element, class Allocator>
struct shape<std::vector<Element, Allocator>> : sequence_shape<Element, dynamic> {
  using argument = std::vector<Element, Allocator>;
  using owned = argument;
};

#if __cplusplus >= 202002L
template <class Element, size_t N> inline constexpr bool is_view<std::span<Element, N>> = true;
template <class Element, size_t N>
struct shape<std::span<Element, N>>
    : shape<std::conditional_t<N == std::dynamic_extent, std::vector<plain<Element>>,
                               std::array<plain<Element>, N>>> {};
#endif

template <class... Member>
struct shape<std::tuple<Member...>>
    : tuple_shape<std::index_sequence_for<Member...>, plain<Member>...> {
  using argument = std::tuple<typename shape_of<Member>::argument...>;
  using owned = std::tuple<detail::owned<Member>...>;
};

template <class A, class B>
struct shape<std::pair<A, B>> : tuple_shape<std::index_sequence<0, 1>, plain<A>, plain<B>> {
  using argument = std::pair<detail::owned<A>, detail::owned<B>>;
  using owned = argument;
};

template <class X> ADPASS_ANYWHERE size_t count_numbers(const X &x) {
  if constexpr (shape<X>::size == dynamic) {
    size_t count = 0;
    auto visit = [&](const auto &) { ++count; };
    shape<X>::each(x, visit);
    return count;
  } else {
    return shape<X>::size;
  }
}

template <class X, class T> ADPASS_ANYWHERE void flatten(const X &x, T *flat) {
  size_t i = 0;
  auto visit = [&](const auto &number) { flat[i++] = static_cast<T>(number); };
  shape<X>::each(x, visit);
}

/// Gives \p to the sizes of \p like and the numbers of \p flat.
template <class To, class X, class T>
ADPASS_ANYWHERE void unflatten(To &to, const X &like, const T *flat) {
  shape<X>::resize(to, like);
  size_t i = 0;
  auto visit = [&](auto &number) { number = static_cast<plain<decltype(number)>>(flat[i++]); };
  shape<To>::each(to, visit);
}

template <class X, class T> ADPASS_ANYWHERE owned<X> shaped_like(const X &like, const T *flat) {
  owned<X> shaped{};
  detail::unflatten(shaped, like, flat);
  return shaped;
}

/// A copy of a point's numbers.
template <class X, class T = typename shape<X>::number>
struct flattened : buffer<T, shape<X>::size> {
  ADPASS_ANYWHERE explicit flattened(const X &x)
      : buffer<T, shape<X>::size>(detail::count_numbers(x)) {
    detail::flatten(x, this->data());
  }
};

} // namespace ad::detail
