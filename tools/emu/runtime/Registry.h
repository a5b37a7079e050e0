//===- Registry.h - The device's counterparts of host symbols -------------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_REGISTRY_H
#define ADPASS_TOOLS_EMU_RUNTIME_REGISTRY_H

#include "Abi.h"

#include <unordered_map>

namespace adpass::emu {

struct RegisteredKernel {
  const Image *In;
  const Kernel *Code;
  uint64_t MaxDynamicSharedBytes;
};

/// Keyed by the address of a kernel's stub, or of a variable's placeholder on the host.
struct Registry {
  std::unordered_map<const void *, RegisteredKernel> Kernels;
  std::unordered_map<const void *, const Variable *> Variables;
};

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_RUNTIME_REGISTRY_H
