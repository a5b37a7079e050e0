// The options that more than one stage looks at.
#pragma once

#include "llvm/Support/CommandLine.h"

namespace adpass {

inline llvm::cl::opt<bool>
    Deterministic("adpass-deterministic",
                  llvm::cl::desc("Give gradients the same bits in every run, or else warn"));

} // namespace adpass
