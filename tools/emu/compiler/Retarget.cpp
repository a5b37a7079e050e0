//===- Retarget.cpp - Compile NVPTX bitcode for the host ------------------===//
//
// The module is first held to what a real build demands: it is valid, it defines what it uses, and
// the NVPTX back end can compile it. Otherwise the host would hide mistakes, by finding a `cos` in
// libm for instance. Then the steps of Lowering.h remove all that is particular to the GPU, and the
// host's back end compiles the rest. No optimiser runs, so the code is that of the user's -O level.
//
// Pointers keep their address spaces. All are 64 bits wide, and x86 treats them as one flat space.
//
//===----------------------------------------------------------------------===//

#include "compiler/Retarget.h"
#include "Abi.h"
#include "compiler/Lowering.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <mutex>

using namespace llvm;
using namespace adpass::emu;

static void initialiseBackEnds() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  // The runtime tells call sites apart, and orders them, by their return addresses. So calls must
  // not be merged, copied or moved.
  const char *const Flags[] = {"adpass-emu", "-disable-block-placement", "-disable-branch-fold",
                               "-disable-early-taildup", "-disable-tail-duplicate"};
  cl::ParseCommandLineOptions(std::size(Flags), Flags);
}

static Expected<std::unique_ptr<TargetMachine>>
createMachine(const Triple &For, StringRef Cpu, StringRef Features, CodeGenOptLevel Level) {
  std::string Why;
  const Target *BackEnd = TargetRegistry::lookupTarget(For, Why);
  if (!BackEnd)
    return createStringError(Why);
  TargetOptions Options;
  Options.TrapUnreachable = true;
  return std::unique_ptr<TargetMachine>(
      BackEnd->createTargetMachine(For, Cpu, Features, Options, Reloc::PIC_, std::nullopt, Level));
}

static Error emit(Module &M, TargetMachine &Machine, CodeGenFileType Kind, raw_pwrite_stream &OS) {
  legacy::PassManager Passes;
  if (Machine.addPassesToEmitFile(Passes, OS, nullptr, Kind))
    return createStringError("LLVM can't emit code for " + M.getTargetTriple().str());
  Passes.run(M);
  if (M.getContext().getDiagHandlerPtr()->HasErrors)
    return createStringError("the back end for " + M.getTargetTriple().str() + " failed");
  return Error::success();
}

static Error verify(const Module &M, StringRef What) {
  std::string Why;
  raw_string_ostream OS(Why);
  if (verifyModule(M, &OS))
    return createStringError(What + " is not valid IR: " + Why);
  return Error::success();
}

static Error checkDefinitions(const Module &M) {
  const StringRef SystemCalls[] = {"vprintf", "malloc", "free", "__assertfail", "__nvvm_reflect"};
  for (const GlobalValue &Global : M.global_values()) {
    Global.removeDeadConstantUsers();
    bool IsDynamicShared = Global.getAddressSpace() == static_cast<unsigned>(Space::Shared);
    if (Global.isDeclaration() && !Global.use_empty() && !Global.hasExternalWeakLinkage() &&
        !IsDynamicShared && !Global.getName().starts_with("llvm.") &&
        !is_contained(SystemCalls, Global.getName()))
      return createStringError("device code uses " + demangle(Global.getName()) +
                               ", which is not defined");
  }
  return Error::success();
}

static Error checkWithDeviceBackEnd(const Module &M) {
  auto Defined = find_if(M, [](const Function &F) { return F.hasFnAttribute("target-cpu"); });
  if (Defined == M.end())
    return Error::success();
  auto Machine = createMachine(
      M.getTargetTriple(), Defined->getFnAttribute("target-cpu").getValueAsString(),
      Defined->getFnAttribute("target-features").getValueAsString(), CodeGenOptLevel::None);
  if (!Machine)
    return Machine.takeError();
  std::unique_ptr<Module> Copy = CloneModule(M);
  StripDebugInfo(*Copy);
  raw_null_ostream Discard;
  return emit(*Copy, **Machine, CodeGenFileType::AssemblyFile, Discard);
}

static Error lower(Module &M) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (Error E = lowerInlinePtx(F))
      return E;
    if (Error E = lowerIntrinsics(F))
      return E;
    poisonLocals(F);
    instrumentAccesses(F);
  }
  return buildImage(M);
}

/// Drops what describes the GPU, and promises such as memory(none) that the runtime calls broke.
static void adoptHostConventions(Module &M, const TargetMachine &Machine) {
  StripDebugInfo(M);
  M.setTargetTriple(Machine.getTargetTriple());
  M.setDataLayout(Machine.createDataLayout());
  M.setModuleInlineAsm("");
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    F.setCallingConv(CallingConv::C);
    F.setAttributes(F.getAttributes().removeFnAttributes(M.getContext()));
    F.addFnAttr(Attribute::NoUnwind);
    F.addFnAttr("frame-pointer", "all");
    F.addFnAttr("disable-tail-calls", "true");
    // A large frame must not jump over the guard page into another thread's stack.
    F.addFnAttr("probe-stack", "inline-asm");
    for (CallBase *Call : collect<CallBase>(F)) {
      Call->setCallingConv(CallingConv::C);
      Call->setAttributes(Call->getAttributes().removeFnAttributes(M.getContext()));
    }
  }
}

static Error emitForHost(Module &M, StringRef ObjectPath) {
  // With the host's own features, contractions become fused multiply-adds as they do on the GPU.
  SubtargetFeatures Features;
  for (const auto &Feature : sys::getHostCPUFeatures())
    Features.AddFeature(Feature.first(), Feature.second);
  auto Machine = createMachine(Triple(sys::getProcessTriple()), "x86-64", Features.getString(),
                               CodeGenOptLevel::Less);
  if (!Machine)
    return Machine.takeError();
  adoptHostConventions(M, **Machine);
  if (Error E = verify(M, "the retargeted code"))
    return E;
  std::error_code Code;
  raw_fd_ostream Object(ObjectPath, Code);
  if (Code)
    return createFileError(ObjectPath, Code);
  return emit(M, **Machine, CodeGenFileType::ObjectFile, Object);
}

Error adpass::emu::retarget(StringRef BitcodePath, StringRef ObjectPath) {
  static std::once_flag Initialised;
  std::call_once(Initialised, initialiseBackEnds);

  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(BitcodePath, Problem, Context);
  if (!M)
    return createStringError("can't read the device code: " + Problem.getMessage());
  if (M->getDataLayout().getPointerSizeInBits(static_cast<unsigned>(Space::Shared)) != 64)
    return createStringError("can't emulate 32-bit device pointers");
  if (Error E = verify(*M, "the device code"))
    return E;
  if (Error E = checkDefinitions(*M))
    return E;
  if (Error E = checkWithDeviceBackEnd(*M))
    return E;
  if (Error E = lower(*M))
    return E;
  return emitForHost(*M, ObjectPath);
}
