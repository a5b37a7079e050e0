// Memory that a nest of loops reads many times, and that is overwritten afterwards, is copied to
// the tape once. Its loads then read the copy, so the reverse sweep can repeat them:
//
//   for r:                                 copy = tape(x[0..n])
//     for c: y[r] += w[r][c] * x[c]   =>   for r:
//                                            for c: y[r] += w[r][c] * copy[c]
//
// That stores n numbers in place of n * n, and a stencil's input once in place of once a neighbour.
#pragma once

#include "storage/Storage.h"

namespace adpass {

void takeSnapshots(Sweeps &Root, const Runs &Run, Remarks &Said);

} // namespace adpass
