//===- Lowering.h - The steps from device IR to host IR -------------------===//
//
// The steps are declared in the order in which they run.
//
//===----------------------------------------------------------------------===//

#ifndef ADPASS_TOOLS_EMU_COMPILER_LOWERING_H
#define ADPASS_TOOLS_EMU_COMPILER_LOWERING_H

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace adpass::emu {

/// Rewrites inline PTX as ordinary instructions and NVVM intrinsics.
llvm::Error lowerInlinePtx(llvm::Function &F);

/// Rewrites NVVM intrinsics and the device's system calls as instructions and runtime calls.
llvm::Error lowerIntrinsics(llvm::Function &F);

/// Fills each local variable with poison where its life starts.
void poisonLocals(llvm::Function &F);

/// Lets the runtime check, translate and schedule each access that may not be to local memory.
void instrumentAccesses(llvm::Function &F);

/// Moves shared variables into the block's memory, and adds the Image that the runtime loads.
llvm::Error buildImage(llvm::Module &M);

/// Starts the names of the strings that instrumentAccesses adds, which are not device variables.
constexpr llvm::StringRef PlaceName = "adpass.emu.place";

/// Calls a function of the runtime, which is declared from the types of the arguments.
inline llvm::Value *callRuntime(llvm::IRBuilderBase &B, llvm::StringRef Name, llvm::Type *Result,
                                llvm::ArrayRef<llvm::Value *> Args = {}) {
  llvm::SmallVector<llvm::Type *> Parameters;
  for (llvm::Value *Arg : Args)
    Parameters.push_back(Arg->getType());
  auto *Signature = llvm::FunctionType::get(Result, Parameters, /*isVarArg=*/false);
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(Name, Signature), Args);
}

/// An enumerator of Abi.h as an argument for the runtime.
template <class Enum> llvm::Value *enumerator(llvm::IRBuilderBase &B, Enum Value) {
  return B.getInt32(static_cast<uint32_t>(Value));
}

/// The instructions of one class, in a list that stays valid while the function is rewritten.
template <class Class> llvm::SmallVector<Class *> collect(llvm::Function &F) {
  llvm::SmallVector<Class *> Found;
  for (llvm::Instruction &I : llvm::instructions(F))
    if (auto *Match = llvm::dyn_cast<Class>(&I))
      Found.push_back(Match);
  return Found;
}

/// The 90 of sm_90, from the first function that says.
inline unsigned architectureOf(const llvm::Module &M) {
  unsigned Number = 0;
  for (const llvm::Function &F : M)
    if (llvm::StringRef Cpu = F.getFnAttribute("target-cpu").getValueAsString();
        Cpu.consume_front("sm_") && !Cpu.consumeInteger(10, Number))
      break;
  return Number;
}

inline llvm::Error unsupported(const llvm::Twine &What, const llvm::Function &F) {
  return llvm::createStringError("can't emulate " + What + " in " + llvm::demangle(F.getName()));
}

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_COMPILER_LOWERING_H
