// What a function does with the memory at a parameter, judged before anything has been simplified.
#pragma once

#include "rules/Custom.h"

namespace adpass {

/// The Reads, Writes and Follows of CustomCall that may apply.
unsigned accessesThrough(Argument &Pointer);

} // namespace adpass
