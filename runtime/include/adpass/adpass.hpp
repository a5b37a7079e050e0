// Derivatives of C++ functions, lambdas and functors. Compile with -fpass-plugin=libADPass.so.
// docs/cpp.md, docs/sparse.md and docs/rules.md are the manual.
//
// A point `x` is a floating-point number, an Eigen matrix, or an array, vector, span, tuple or
// plain struct of points. `x...` is one point for each parameter of f. In the forms with `x, n`,
// every array is a pointer, f is `T f(const T *x [, n])` or `void f(const T *x, [n,] T *y [, m])`,
// and outputs come last.
//
// Only this header may be included, and nothing in `ad::detail` is part of the interface.
#pragma once

#if __cplusplus < 201703L
#error "<adpass/adpass.hpp> needs C++17 or later"
#endif

#include "detail/check.hpp"
#include "detail/dense.hpp"
#include "detail/fixed_point.hpp"
#include "detail/misuse.hpp"
#include "detail/sparse.hpp"

// AD_RULE(f, rule), at namespace scope, gives the host function f a derivative in both modes. The
// rule takes f's arguments, each point followed by its tangent, and returns {value, tangent}.
// AD_DEVICE_RULE does the same for a device function.
#ifdef __CUDA_ARCH__
#define AD_RULE(f, ...) static_assert(true)
#define AD_DEVICE_RULE(f, ...) ADPASS_RULE(device, ADPASS_UNIQUE, f, __VA_ARGS__)
#else
#define AD_RULE(f, ...) ADPASS_RULE(unused, ADPASS_UNIQUE, f, __VA_ARGS__)
#define AD_DEVICE_RULE(f, ...) static_assert(true)
#endif

// Defines an operation, which checks its arguments and chooses the form. The plugin follows a
// function's address only while it is passed by value, so a pointer has an overload of its own;
// anything else is taken by reference, and never copied.
#define ADPASS_OPERATION(name)                                                                     \
  template <class F, class... Args> ADPASS_ANYWHERE auto name(F *f, Args &&...args) {              \
    constexpr const detail::signature &signature = detail::signatures::name;                       \
    constexpr auto problem = detail::check<signature, F, std::remove_reference_t<Args>...>();      \
    if constexpr (problem != detail::misuse::none)                                                 \
      return detail::refuse<problem>();                                                            \
    else if constexpr (detail::uses_pointers<detail::plain<Args>...>)                              \
      return detail::pointers::name(*f, args...);                                                  \
    else if constexpr (signature.extra == detail::then::nothing && sizeof...(Args) > 1)            \
      return detail::points::name(*f, std::tie(args...));                                          \
    else                                                                                           \
      return detail::points::name(*f, args...);                                                    \
  }                                                                                                \
  template <class F, class... Args,                                                                \
            std::enable_if_t<!std::is_pointer_v<std::decay_t<F>>, int> = 0>                        \
  ADPASS_ANYWHERE auto name(F &&f, Args &&...args) {                                               \
    return ad::name(__builtin_addressof(f), args...);                                              \
  }

namespace ad {

/// The gradient of a function that returns one number.
///   grad(f, x...)        returns a point like x, or a tuple of them
///   grad(f, x, n, g)
ADPASS_OPERATION(grad)

/// The value and the gradient, from one call of f.
///   value_and_grad(f, x...)       returns {value, derivative}
///   value_and_grad(f, x, n, g)    returns the value
ADPASS_OPERATION(value_and_grad)

/// The value, and the Jacobian times v, by forward mode.
///   jvp(f, x, v)                  returns {value, derivative}
///   jvp(f, x, n, m, v, y, jv)
ADPASS_OPERATION(jvp)

/// The value, and w times the Jacobian, by reverse mode.
///   vjp(f, x, w)                  returns {value, derivative}
///   vjp(f, x, n, m, w, y, wj)
ADPASS_OPERATION(vjp)

/// The Jacobian, with a row for each output.
///   jacobian(f, x...)             returns a matrix, read as J[i][j]
///   jacobian(f, x, n, m, J)
ADPASS_OPERATION(jacobian)

/// The Hessian of a function that returns one number.
///   hessian(f, x...)              returns a matrix, read as H[i][j]
///   hessian(f, x, n, H)
ADPASS_OPERATION(hessian)

/// The Hessian times v.
///   hvp(f, x, v)                  returns a point like x
///   hvp(f, x, n, v, g, hv)        also gives the gradient
ADPASS_OPERATION(hvp)

/// The entries that may be non-zero, on the branches that f takes at x, as an ad::sparsity.
///   jacobian_sparsity(f, x)       hessian_sparsity(f, x)
///   jacobian_sparsity(f, x, n, m) hessian_sparsity(f, x, n)
ADPASS_OPERATION(jacobian_sparsity)
ADPASS_OPERATION(hessian_sparsity)

/// An ad::sparse_matrix. The last argument is a pattern or a plan; without it, one is detected.
///   sparse_jacobian(f, x [, plan])          sparse_hessian(f, x [, plan])
///   sparse_jacobian(f, x, n, m [, plan])    sparse_hessian(f, x, n [, plan])
ADPASS_OPERATION(sparse_jacobian)
ADPASS_OPERATION(sparse_hessian)

/// Compares the gradient with finite differences, and returns an ad::gradient_check.
///   check_gradient(f, x...)
///   check_gradient(f, x, n)
ADPASS_OPERATION(check_gradient)

/// A copy of the point, with a derivative of zero.
template <class X> ADPASS_ANYWHERE auto stop_gradient(const X &x) {
  static_assert(detail::shape<X>::valid, "ADPass: ad::stop_gradient takes a point");
  return detail::transformed<detail::owned<X>>(x, [](auto v) { return detail::inactive(v); });
}

/// The point `solve()`, where `residual(x)` is zero. Its derivative, by all that the residual
/// captures, comes from that equation and the factors of its Jacobian.
template <class Residual, class Solve>
ADPASS_ANYWHERE auto implicit(Residual residual, Solve solve) {
  const auto found = detail::run_solver(solve);
  using X = detail::plain<decltype(found)>;
  detail::buffer<typename detail::shape<X>::number, detail::shape<X>::size> x(
      detail::count_numbers(found));
  detail::root<Residual, X>::attach(residual, found, detail::flattened<X>(found).data(), x.data(),
                                    detail::count_numbers(found));
  return detail::shaped_like(found, x.data());
}

/// The point `solve()`, where `step(x, p...)` is x. Its first derivative comes from iterating the
/// step's own, with no matrix. The points p are those that change before the request ends.
template <class Step, class Solve, class... P>
auto fixed_point(Step step, Solve solve, const P &...p) {
  static_assert((detail::shape<P>::valid && ...), "ADPass: what follows the solver must be points");
  const auto found = detail::run_solver(solve);
  detail::plain<decltype(found)> x{};
  detail::series<Step, decltype(x), P...>::attach(step, found, x, p...);
  return x;
}

} // namespace ad

#undef ADPASS_OPERATION
