// What the functions of CUDA's host libraries do with memory and with time.
#pragma once

#include "rules/Library.h"

namespace adpass {

/// The entries that findLibraryCall knows for CUDA's host functions.
ArrayRef<LibraryCall> cudaLibrary();

} // namespace adpass
