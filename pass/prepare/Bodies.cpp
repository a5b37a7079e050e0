#include "prepare/Bodies.h"

#include "rules/CudaLibrary.h"
#include "support/Bitcode.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

// Defined by the build, from runtime/host/bodies.
extern const unsigned char HostBodies[];
extern const size_t HostBodiesSize;

static constexpr StringLiteral Prefix = "__adpass_body_";

static MemoryBufferRef bitcode() {
  return {toStringRef(ArrayRef(HostBodies, HostBodiesSize)), "adpass-bodies"};
}

static bool hasBody(StringRef Name) {
  static const StringSet<> Names = [] {
    LLVMContext Ctx;
    const std::unique_ptr<Module> Bodies = cantFail(getLazyBitcodeModule(bitcode(), Ctx));
    StringSet<> Found;
    for (const Function &F : *Bodies)
      if (StringRef Each = F.getName(); Each.consume_front(Prefix))
        Found.insert(Each);
    return Found;
  }();
  return Names.contains(Name);
}

/// The body for \p Declared, with the target of \p Caller so that it can be inlined there.
static Function *bodyOf(Function &Declared, const Function &Caller) {
  Module &M = *Declared.getParent();
  const std::string Name = (Prefix + Declared.getName()).str();
  if (Function *Linked = M.getFunction(Name))
    return Linked;
  SmallPtrSet<const Function *, 32> Old;
  for (const Function &F : M)
    if (!F.isDeclaration())
      Old.insert(&F);
  M.getOrInsertFunction(Name, Declared.getFunctionType());
  if (Error E = linkBitcode(M, bitcode()))
    M.getContext().emitError("ADPass: the body of a library function: " + toString(std::move(E)));
  for (Function &Added : M)
    for (const StringRef Target : {"target-cpu", "target-features", "tune-cpu"})
      if (!Added.isDeclaration() && !Old.contains(&Added) && Caller.hasFnAttribute(Target))
        Added.addFnAttr(Caller.getFnAttribute(Target));
  return M.getFunction(Name);
}

/// CUDA's functions are known by name, even in a program that has stand-ins for them.
static bool isFromLibrary(const Function &F) {
  return F.isDeclaration() ? !F.isIntrinsic() : isCudaName(F.getName()) && !F.hasLocalLinkage();
}

void supplyBodies(Function &F) {
  if (isDevice(*F.getParent()))
    return;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    Function *Callee = Call ? calleeOf(*Call) : nullptr;
    if (!Callee || !isFromLibrary(*Callee) || !hasBody(Callee->getName()))
      continue;
    if (Function *Body = bodyOf(*Callee, F); Body->getFunctionType() == Call->getFunctionType())
      Call->setCalledFunction(Body);
  }
}

} // namespace adpass
