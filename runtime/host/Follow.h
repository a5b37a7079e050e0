// How a body keeps the library's own value, and takes its derivative from a formula:
//
//   follow(approximateReciprocal(constant(x)), 1 / x)
#pragma once

#include "common/Platform.h"

namespace adpass::runtime {

/// constant(X) is X with no derivative. follow(Value, Model) is Value with the derivative of Model.
#define DECLARE_FOLLOW(Type, Suffix)                                                               \
  ADPASS_API __attribute__((const)) Type __adpass_constant##Suffix(Type X);                        \
  ADPASS_API __attribute__((const)) Type __adpass_follow##Suffix(Type Value, Type Model);          \
  inline Type constant(Type X) { return __adpass_constant##Suffix(X); }                            \
  inline Type follow(Type Value, Type Model) { return __adpass_follow##Suffix(Value, Model); }
DECLARE_FOLLOW(float, f)
DECLARE_FOLLOW(double, )
DECLARE_FOLLOW(long double, l)

} // namespace adpass::runtime
