// Memory may hold floats and integers in turn, as a variant or an arena does, so an integer that is
// read from it may or may not be the bits of a float. It is taken for a true integer if the program
// puts true integers of that size there, or if it is in a tagged union and is used as a number and
// not as bits. Otherwise arithmetic on it is a trick on a float's bits.
#pragma once

#include "analyse/Types.h"

namespace adpass {

/// The values that may be given a true integer. \p IsSuspect tells those that may come from a
/// float.
DenseSet<const Object *> findIntegers(const PointsTo &Pointers, const Types &Contents,
                                      function_ref<bool(const Object &)> IsSuspect);

} // namespace adpass
