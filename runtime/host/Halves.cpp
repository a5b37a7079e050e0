// The back end calls these to round to a bfloat, and libgcc has them only from version 13.

#include "common/Halves.h"

using namespace adpass::runtime;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
ADPASS_API __bf16 __truncdfbf2(double X) { return __builtin_bit_cast(__bf16, BFloat::nearest(X)); }
ADPASS_API __bf16 __truncsfbf2(float X) { return __truncdfbf2(X); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
