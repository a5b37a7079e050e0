// A reverse sweep starts from its function's return, so a function whose exceptions may be caught
// under the request hands them back as it returns, and its caller raises them again:
//
//   invoke f(x) to %next unwind %pad   =>   f(x, &thrown)
//                                           if (thrown) invoke raise(thrown) unwind %pad
//
// The exception is never begun or ended on the way, so it is the same to the program.
#pragma once

#include "prepare/Prepare.h"

namespace adpass {

void returnExceptions(Program &P);

} // namespace adpass
