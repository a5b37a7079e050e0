#include "prepare/Bodies.h"

#include "rules/CudaLibrary.h"
#include "support/Bitcode.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

// Defined by the build, from the runtime's folders of bodies.
extern const unsigned char HostBodies[], DeviceBodies[];
extern const size_t HostBodiesSize, DeviceBodiesSize;

static constexpr StringLiteral Prefix = "__adpass_body_";
/// Marks a call that a body makes to the library itself.
static constexpr StringLiteral AsWritten = "adpass.as-written";

static MemoryBufferRef bitcode(bool Device) {
  return {toStringRef(Device ? ArrayRef(DeviceBodies, DeviceBodiesSize)
                             : ArrayRef(HostBodies, HostBodiesSize)),
          "adpass-bodies"};
}

bool hasBody(StringRef Name) {
  static const StringSet<> Names = [] {
    LLVMContext Ctx;
    const std::unique_ptr<Module> Bodies = cantFail(getLazyBitcodeModule(bitcode(false), Ctx));
    StringSet<> Found;
    for (const Function &F : *Bodies)
      if (StringRef Each = F.getName(); Each.consume_front(Prefix))
        Found.insert(Each);
    return Found;
  }();
  return Names.contains(Name);
}

void linkBodies(Function &Caller) {
  Module &M = *Caller.getParent();
  SmallPtrSet<const Function *, 32> Old;
  for (const Function &F : M)
    if (!F.isDeclaration())
      Old.insert(&F);
  if (Error E = linkBitcode(M, bitcode(isDevice(M))))
    M.getContext().emitError("ADPass: the body of a library function: " + toString(std::move(E)));
  for (Function &Added : M) {
    if (Added.isDeclaration() || Old.contains(&Added))
      continue;
    for (const StringRef Target : {"target-cpu", "target-features", "tune-cpu"})
      if (Caller.hasFnAttribute(Target))
        Added.addFnAttr(Caller.getFnAttribute(Target));
    for (Instruction &I : instructions(Added))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && hasBody(Call->getCalledOperand()->getName()))
        Call->addFnAttr(Attribute::get(M.getContext(), AsWritten));
  }
}

static Function *bodyOf(Function &Declared, Function &Caller) {
  Module &M = *Declared.getParent();
  const std::string Name = (Prefix + Declared.getName()).str();
  if (!M.getFunction(Name)) {
    M.getOrInsertFunction(Name, Declared.getFunctionType());
    linkBodies(Caller);
  }
  return M.getFunction(Name);
}

/// CUDA's functions are known by name, even in a program that has stand-ins for them.
static bool isFromLibrary(const Function &F) {
  return F.isDeclaration() || (isCudaName(F.getName()) && !F.hasLocalLinkage());
}

void supplyBodies(Function &F) {
  if (isDevice(*F.getParent()))
    return;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    Function *Callee = Call ? calleeOf(*Call) : nullptr;
    if (!Callee || !isFromLibrary(*Callee) || !hasBody(Callee->getName()) ||
        Call->hasFnAttr(AsWritten))
      continue;
    if (Function *Body = bodyOf(*Callee, F); Body->getFunctionType() == Call->getFunctionType())
      Call->setCalledFunction(Body);
  }
}

} // namespace adpass
