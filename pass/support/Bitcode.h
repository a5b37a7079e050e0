// Brings code from a library of bitcode into a module.
#pragma once

#include "support/IR.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace adpass {

/// Links what \p M uses of \p Bitcode, as private code for the target of \p M.
Error linkBitcode(Module &M, MemoryBufferRef Bitcode);

} // namespace adpass
