#include "host/Follow.h"

#define DEFINE_FOLLOW(Type, Suffix)                                                                \
  ADPASS_INLINE Type __adpass_constant##Suffix(Type X) { return X; }                               \
  ADPASS_INLINE Type __adpass_follow##Suffix(Type Value, Type) { return Value; }
DEFINE_FOLLOW(float, f)
DEFINE_FOLLOW(double, )
DEFINE_FOLLOW(long double, l)
