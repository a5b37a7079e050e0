//===- Retarget.h - Compile NVPTX bitcode for the host --------------------===//

#ifndef ADPASS_TOOLS_EMU_COMPILER_RETARGET_H
#define ADPASS_TOOLS_EMU_COMPILER_RETARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace adpass::emu {

/// Writes a position-independent host object that does what the device bitcode does.
llvm::Error retarget(llvm::StringRef BitcodePath, llvm::StringRef ObjectPath);

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_COMPILER_RETARGET_H
