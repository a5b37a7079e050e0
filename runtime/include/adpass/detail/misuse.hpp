// Finds the first thing that is wrong with a call, before any code is instantiated with types that
// would cause further errors.
#pragma once

#include "maps.hpp"
#include "plans.hpp"

#include <string_view>

namespace ad::detail {

enum class misuse {
  none,
  no_point,
  not_a_point,
  not_callable,
  result_not_a_point,
  result_not_a_number,
  direction_count,
  direction_shape,
  weights_shape,
  pointer_arguments,
  not_returning,
  not_filling,
  sparse_arguments,
};

/// Stands for the result of a refused call, in most of the ways that a result is used.
struct refused {
  template <class T> ADPASS_ANYWHERE operator T() const;
  ADPASS_ANYWHERE refused operator[](size_t) const;
  double value, derivative;
};

/// The deduced type makes clang instantiate this at once, and so show the caller's line.
template <misuse Problem> ADPASS_ANYWHERE auto refuse() {
  static_assert(Problem != misuse::no_point,
                "ADPass: give the point after the function, as in ad::grad(f, x)");
  static_assert(Problem != misuse::not_a_point,
                "ADPass: a point must be a floating-point number (2.0, not 2), or an array, "
                "vector, span, Eigen matrix, tuple or plain struct of them; capture other "
                "arguments in a lambda");
  static_assert(Problem != misuse::not_callable,
                "ADPass: the function can't be called with this point");
  static_assert(Problem != misuse::result_not_a_point,
                "ADPass: the function must return a floating-point number, or an array, vector, "
                "tuple or plain struct of them");
  static_assert(Problem != misuse::result_not_a_number,
                "ADPass: a gradient or Hessian needs a function that returns one floating-point "
                "number; for several, use ad::jacobian or ad::vjp");
  static_assert(Problem != misuse::direction_count,
                "ADPass: jvp, vjp and hvp take one point and one direction; put several "
                "arguments in a std::tuple");
  static_assert(Problem != misuse::direction_shape,
                "ADPass: the direction must be floating-point, with the shape of the point");
  static_assert(Problem != misuse::weights_shape,
                "ADPass: the weights must be floating-point, with the shape of the result");
  static_assert(
      Problem != misuse::pointer_arguments,
      "ADPass: with pointers, all to one floating-point type and outputs not const, the "
      "forms are grad(f, x, n, g), hessian(f, x, n, H), hvp(f, x, n, v, g, hv), "
      "jvp(f, x, n, m, v, y, jv), vjp(f, x, n, m, w, y, wj), jacobian(f, x, n, m, J), "
      "check_gradient(f, x, n), jacobian_sparsity(f, x, n, m) and hessian_sparsity(f, x, n)");
  static_assert(Problem != misuse::not_returning,
                "ADPass: with a pointer and a size, the function must be T f(const T *x) or "
                "T f(const T *x, size_t n)");
  static_assert(Problem != misuse::not_filling,
                "ADPass: with a pointer and two sizes, the function must be void f(const T *x, "
                "T *y) or void f(const T *x, size_t n, T *y, size_t m)");
  static_assert(Problem != misuse::sparse_arguments,
                "ADPass: after the function comes one point, or x, n, m for a Jacobian, or x, n "
                "for a Hessian; then, if anything, an ad::sparsity or the matching kind of plan");
  return refused{};
}

/// What an operation needs its function to return.
enum class returns { number, anything };

/// What an operation takes after the point.
enum class then { nothing, direction, weights, jacobian_plan, hessian_plan };

struct signature {
  returns result;
  then extra;
  /// The arguments of the form with pointers: i for an input, o for an output and n for a size.
  std::string_view roles;
};

namespace signatures {
inline constexpr signature grad{returns::number, then::nothing, "ino"};
inline constexpr signature value_and_grad = grad;
inline constexpr signature check_gradient{returns::number, then::nothing, "in"};
inline constexpr signature jvp{returns::anything, then::direction, "innioo"};
inline constexpr signature vjp{returns::anything, then::weights, "innioo"};
inline constexpr signature jacobian{returns::anything, then::nothing, "inno"};
inline constexpr signature hessian{returns::number, then::nothing, "ino"};
inline constexpr signature hvp{returns::number, then::direction, "inioo"};
inline constexpr signature jacobian_sparsity{returns::anything, then::nothing, "inn"};
inline constexpr signature hessian_sparsity{returns::number, then::nothing, "in"};
inline constexpr signature sparse_jacobian{returns::anything, then::jacobian_plan, "inn"};
inline constexpr signature sparse_hessian{returns::number, then::hessian_plan, "in"};
} // namespace signatures

constexpr bool takes_plan(const signature &s) {
  return s.extra == then::jacobian_plan || s.extra == then::hessian_plan;
}

template <class X> constexpr bool is_plan_for(const signature &s) {
  return (takes_plan(s) && std::is_same_v<X, sparsity>) ||
         (s.extra == then::jacobian_plan && std::is_same_v<X, jacobian_plan>) ||
         (s.extra == then::hessian_plan && std::is_same_v<X, hessian_plan>);
}

template <returns Result, class F, class X> constexpr misuse check_point() {
  if constexpr (!shape<X>::valid)
    return misuse::not_a_point;
  else if constexpr (std::is_same_v<result_at<F, X>, not_callable>)
    return misuse::not_callable;
  else if constexpr (Result == returns::number)
    return std::is_floating_point_v<result_at<F, X>> ? misuse::none : misuse::result_not_a_number;
  else
    return shape<result_at<F, X>>::valid ? misuse::none : misuse::result_not_a_point;
}

template <class X, class V>
inline constexpr bool same_shape =
    shape<V>::valid && shape<X>::size == shape<V>::size &&
    (shape<X>::size != dynamic || std::is_same_v<owned<X>, owned<V>>);

template <const signature &S, class F, class X, class... Rest> constexpr misuse check_points() {
  constexpr size_t extras = sizeof...(Rest);
  if constexpr (S.extra == then::nothing)
    return check_point<S.result, F, std::conditional_t<extras != 0, std::tuple<X, Rest...>, X>>();
  else if constexpr (takes_plan(S) && (extras > 1 || !(is_plan_for<Rest>(S) && ...)))
    return misuse::sparse_arguments;
  else if constexpr (!takes_plan(S) && extras != 1)
    return misuse::direction_count;
  else if constexpr (takes_plan(S) || check_point<S.result, F, X>() != misuse::none)
    return check_point<S.result, F, X>();
  else if constexpr (S.extra == then::direction)
    return (same_shape<X, Rest> && ...) ? misuse::none : misuse::direction_shape;
  else
    return (same_shape<result_at<F, X>, Rest> && ...) ? misuse::none : misuse::weights_shape;
}

template <class T, class X> constexpr bool has_role(char role) {
  return (role == 'i' && std::is_convertible_v<X &, std::add_pointer_t<const T>>) ||
         (role == 'o' && std::is_convertible_v<X &, std::add_pointer_t<T>>) ||
         (role == 'n' && std::is_integral_v<X>);
}

template <class T, class... Args> constexpr bool have_roles(const signature &s) {
  const size_t roles = s.roles.size(), given = sizeof...(Args);
  bool fit = given == roles || given == roles + 1;
  size_t i = 0;
  ((fit &= i < roles ? has_role<T, Args>(s.roles[i]) : is_plan_for<plain<Args>>(s), ++i), ...);
  return fit;
}

template <const signature &S, class F, class X, class... Rest> constexpr misuse check_pointers() {
  using T = std::remove_cv_t<std::remove_pointer_t<std::decay_t<X>>>;
  if constexpr (!std::is_floating_point_v<T> || !have_roles<T, X, Rest...>(S))
    return takes_plan(S) ? misuse::sparse_arguments : misuse::pointer_arguments;
  else if constexpr (S.result == returns::number)
    return std::is_floating_point_v<result_at_pointer<F, T>> ? misuse::none : misuse::not_returning;
  else
    return fills_pointer<F, T>() ? misuse::none : misuse::not_filling;
}

/// Whether a call's arguments start as `x, n` does.
template <class... Args> inline constexpr bool uses_pointers = false;
template <class X> inline constexpr bool uses_pointers<X> = std::is_pointer_v<X>;
template <class X, class N, class... Rest>
inline constexpr bool uses_pointers<X, N, Rest...> =
    std::is_pointer_v<X> || (std::is_array_v<X> && std::is_integral_v<N>);

template <const signature &S, class F, class... Args> constexpr misuse check() {
  if constexpr (sizeof...(Args) == 0)
    return misuse::no_point;
  else if constexpr (uses_pointers<Args...>)
    return check_pointers<S, F, Args...>();
  else
    return check_points<S, F, plain<Args>...>();
}

} // namespace ad::detail
