// What the functions of CUDA's host libraries do with memory and with time.
#pragma once

#include "rules/Library.h"

namespace adpass {

/// The entries that findLibraryCall knows for CUDA's host functions.
ArrayRef<LibraryCall> cudaLibrary();

/// Whether \p Name is spelled like a function of CUDA's runtime or driver.
bool isCudaName(StringRef Name);

/// Whether \p M uses the driver's memory, whose addresses are integers.
bool usesDriverMemory(const Module &M);

/// Whether the function \p Name takes a null stream for StreamPerThread.
bool isPerThread(StringRef Name);
constexpr uint64_t StreamPerThread = 2;

/// \p Name without the endings for per-thread default streams and for the second version.
StringRef withoutCudaSuffixes(StringRef Name);

} // namespace adpass
