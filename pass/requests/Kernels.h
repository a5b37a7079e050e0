// Marked kernels, which host code under a request may launch on active data.
//
// The two compiles of a file can't talk. So the device compile gives each marked kernel a fixed set
// of variants and a summary, the host compile registers those and describes how the arguments are
// passed, and the runtime puts the two together. runtime/KernelInterface.h has the formats.
#pragma once

#include "KernelInterface.h"
#include "requests/Request.h"

namespace adpass {

// Marks.cpp: what both compiles agree on.

/// The marked kernels of a device module, or their stubs in a host module, defined or not.
SmallVector<Function *> markedKernels(Module &M);

/// The name in the device code of a variant of \p Kernel, or of its summary for NumVariants.
std::string variantName(StringRef Kernel, runtime::Variant V);

uint64_t nameHash(StringRef Variable);

/// The runtime::Slot for each IR parameter of a kernel or a stub, and what it points to, if known.
SmallVector<std::pair<char, Type *>> pointerTypes(const Function &F);

// Stubs.cpp: the host's side.

/// A `__device__` or `__constant__` variable, as the host sees it.
struct DeviceVariable {
  GlobalVariable *Symbol;
  StringRef Name;
  bool Constant;
};

SmallVector<DeviceVariable> deviceVariables(Module &M);

/// Where each IR parameter of \p Stub lies in a launch's pack, and then where they end.
SmallVector<uint64_t> packOffsets(const Function &Stub);

/// Defines the runtime::Kernel of the marked \p Stub and registers its variants, or only declares
/// that if the kernel is in another file.
void describeKernel(Function &Stub);

/// The runtime::Kernel of \p Stub, or null if it isn't marked.
GlobalVariable *descriptionOf(const Function &Stub);

// Variants.cpp: the device's side.

/// Whether a launch may find something else in \p G than the launch before it did.
bool isDeviceVariable(const GlobalVariable &G);

/// A kernel's parameters and then the addresses of the variables that it uses, as one struct.
struct KernelParameters {
  explicit KernelParameters(Function &Kernel);

  uint64_t offsetOf(unsigned Index) const;

  Function &Kernel;
  SmallVector<GlobalVariable *> Variables;
  StructType *Struct;
  SmallVector<Leaf> Pointers;
};

/// An entry that takes the struct, and then each of the pointers in it.
Entry createEntry(const KernelParameters &Params, runtime::Variant V);

/// Creates the kernel that calls \p Derivative of such an entry. If that is null, it fails.
Function *createVariant(const KernelParameters &Params, runtime::Variant V, const Twine &Name,
                        Function *Derivative);

/// An attribute of the parameter at which a variant adds the gradient of a by-value argument.
constexpr StringLiteral ByValueGradient = "adpass.gradient";

/// Which variant \p F is, if it is one.
std::optional<runtime::Variant> variantOf(const Function &F);

/// Replaces a reverse variant with one that also takes a ledger.
Function *addLedger(Function &Variant);

/// Creates the kernel that adds the tallies of a ledger to their shadows.
void createSettle(Function &Kernel);

/// An attribute by which Lower tells a variant's entry in runtime::Summary::Tallied.
constexpr StringLiteral TalliedTypes = "adpass.tallied";

using Footprints = SmallVector<runtime::Footprint>;

/// What making a kernel's variants has shown. There is a footprint for each pointer.
struct KernelFindings {
  Footprints Primal, Reverse, ReverseApart;
  bool HasEffects;      ///< A second launch would be noticed, or might go another way.
  uint64_t Missing = 0; ///< A bit for each variant that there is no derivative for.
  std::string Reason = {};
};

/// Exports a runtime::Summary, once the variants are lowered.
void exportSummary(const KernelParameters &Params, const KernelFindings &Found);

} // namespace adpass
