// The members of a plain struct:
//
//   has_members<X>()   whether they can be listed
//   types_of(x)        their types, for decltype
//   members_of(x)      a tuple of references to them
#pragma once

#include "support.hpp"

#include <tuple>

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
#pragma clang diagnostic ignored "-Wgnu-statement-expression"

namespace ad::detail {

template <class... Member> struct member_types {};

template <class X>
inline constexpr bool is_struct =
    std::is_class_v<X> && std::is_aggregate_v<X> && !std::is_const_v<X>;

#if __has_builtin(__builtin_structured_binding_size)

template <class X, class = void> inline constexpr bool can_bind = false;
template <class X>
inline constexpr bool can_bind<X, std::enable_if_t<(__builtin_structured_binding_size(X) > 0)>> =
    true;

template <class X> ADPASS_ANYWHERE auto types_of(X &x) {
  auto &[... member] = x;
  return member_types<decltype(member)...>{};
}

template <class X> ADPASS_ANYWHERE auto members_of(X &x) {
  auto &[... member] = x;
  return std::tie(member...);
}

#elif !defined(__clang__)

// Another compiler may read the header, though it can't serve a request.
template <class X> inline constexpr bool can_bind = false;
template <class X> member_types<> types_of(X &);
template <class X> std::tuple<> members_of(X &);

#else

// Without packs in structured bindings, each number of members is tried in turn.
#define ADPASS_TRY(...)                                                                            \
  if constexpr (auto probe = [](auto &y) -> decltype(({                                            \
                  [[maybe_unused]] auto &[__VA_ARGS__] = y;                                        \
                  0;                                                                               \
                })) { return 0; };                                                                 \
                std::is_invocable_v<decltype(probe), X &>) {                                       \
    auto &[__VA_ARGS__] = x;                                                                       \
    return std::tie(__VA_ARGS__);                                                                  \
  } else
#define ADPASS_TRY_2(y, z, ...)                                                                    \
  ADPASS_TRY(__VA_ARGS__) ADPASS_TRY(__VA_ARGS__, y) ADPASS_TRY(__VA_ARGS__, y, z)

template <class X> ADPASS_ANYWHERE auto members_of(X &x) {
  ADPASS_TRY_2(b, c, a)
  ADPASS_TRY_2(e, f, a, b, c, d)
  ADPASS_TRY_2(h, i, a, b, c, d, e, f, g)
  ADPASS_TRY_2(k, l, a, b, c, d, e, f, g, h, i, j)
  return;
}

#undef ADPASS_TRY_2
#undef ADPASS_TRY

template <class X>
inline constexpr bool can_bind = !std::is_void_v<decltype(detail::members_of(std::declval<X &>()))>;

template <class... Member> member_types<Member...> types_in(std::tuple<Member &...>);
template <class X> auto types_of(X &x) -> decltype(detail::types_in(detail::members_of(x)));

#endif

template <class X> constexpr bool has_members() {
  if constexpr (is_struct<X>)
    return can_bind<X>;
  else
    return false;
}

} // namespace ad::detail

#pragma clang diagnostic pop
