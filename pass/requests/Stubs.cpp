// A launch calls the kernel's stub, which hands CUDA an array of its parameters' addresses. Clang's
// __cuda_register_globals tells CUDA which stub and which host variable stands for which name.

#include "requests/Kernels.h"
#include "rules/CudaLibrary.h"
#include "support/Options.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

using runtime::Kernel;

static SmallVector<CallBase *> registrations(Module &M, StringRef Registrar) {
  SmallVector<CallBase *> Calls;
  if (Function *F = M.getFunction("__cuda_register_globals"))
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && calleeOf(*Call)->getName() == Registrar)
        Calls.push_back(Call);
  return Calls;
}

static StringRef registeredName(const CallBase &Registration) {
  StringRef Name;
  getConstantStringInfo(Registration.getArgOperand(2), Name);
  return Name;
}

SmallVector<DeviceVariable> deviceVariables(Module &M) {
  SmallVector<DeviceVariable> Found;
  for (const CallBase *Call : registrations(M, "__cudaRegisterVar"))
    if (auto *Symbol = dyn_cast<GlobalVariable>(Call->getArgOperand(1)))
      Found.push_back(
          {Symbol, registeredName(*Call), cast<ConstantInt>(Call->getArgOperand(6))->isOne()});
  return Found;
}

SmallVector<uint64_t> packOffsets(const Function &Stub) {
  SmallVector<uint64_t> Offsets{0};
  for (const Argument &Arg : Stub.args()) {
    Type *Ty = Arg.hasByValAttr() ? Arg.getParamByValType() : Arg.getType();
    Offsets.push_back(Offsets.back() +
                      alignTo(sizeOf(Ty, Stub.getDataLayout()), runtime::SlotBytes));
  }
  return Offsets;
}

static std::string descriptionName(const Function &Stub) {
  return ("__adpass_variants_of_" + Stub.getName()).str();
}

GlobalVariable *descriptionOf(const Function &Stub) {
  return const_cast<Module *>(Stub.getParent())->getNamedGlobal(descriptionName(Stub));
}

/// The words of a Kernel::Place for each address that \p Stub puts into \p Array.
static SmallVector<uint64_t> findPlaces(Function &Stub, const Value &Array) {
  const Signature Sig = signatureOf(Stub);
  const SmallVector<uint64_t> Offsets = packOffsets(Stub);
  const Parameter *Next = Sig.Params.begin();
  unsigned Index = 0;
  SmallVector<uint64_t> Words;
  for (Instruction &I : instructions(Stub)) {
    auto *Store = dyn_cast<StoreInst>(&I);
    if (!Store || getUnderlyingObject(Store->getPointerOperand()) != &Array)
      continue;
    const auto *Arg = dyn_cast<Argument>(Store->getValueOperand());
    if (!Arg && Store->getValueOperand()->hasOneUse()) {
      Words.append({0, Kernel::Empty});
      continue;
    }
    Words.append({Offsets[Index], Arg && !Arg->hasByValAttr() ? Kernel::Indirect : Kernel::InPack});
    Index += std::max<size_t>(Next++->Pieces.size(), 1);
  }
  return Words;
}

static Constant *createTable(Module &M, Constant *Contents) {
  return new GlobalVariable(M, Contents->getType(), true, GlobalValue::PrivateLinkage, Contents,
                            "adpass_table");
}

static void registerVariants(CallBase &Registration, GlobalVariable &Description) {
  IRBuilder<> B(&Registration);
  for (unsigned V = 0; V <= runtime::NumVariants; ++V) {
    if (V == runtime::Settle && !Deterministic)
      continue;
    Value *Handle = byteOffset(B, &Description, offsetof(Kernel, Handles) + V);
    Value *Name = B.CreateGlobalString(
        variantName(registeredName(Registration), static_cast<runtime::Variant>(V)));
    if (V == runtime::NumVariants) {
      B.CreateCall(Registration.getModule()->getFunction("__cudaRegisterVar"),
                   {Registration.getArgOperand(0), Handle, Name, Name, B.getInt32(0),
                    B.getInt64(sizeof(runtime::Summary)), B.getInt32(0), B.getInt32(0)});
      continue;
    }
    Instruction *Copy = B.Insert(Registration.clone());
    Copy->setOperand(1, Handle);
    Copy->setOperand(2, Name);
    Copy->setOperand(3, Name);
  }
}

void describeKernel(Function &Stub) {
  Module &M = *Stub.getParent();
  IRBuilder<> B(M.getContext());
  if (descriptionOf(Stub))
    return;
  auto Launch = find_if(instructions(Stub), [](const Instruction &I) {
    return isa<CallBase>(I) &&
           cast<CallBase>(I).getCalledOperand()->getName().starts_with("cudaLaunchKernel");
  });
  if (Launch == inst_end(Stub)) {
    M.getOrInsertGlobal(descriptionName(Stub), B.getInt8Ty());
    return;
  }

  const auto &Call = cast<CallBase>(*Launch);
  const SmallVector<uint64_t> Places = findPlaces(Stub, *Call.getArgOperand(Call.arg_size() - 3));
  SmallVector<Constant *> Variables;
  for (const DeviceVariable &V : deviceVariables(M))
    Variables.append({B.getInt64(nameHash(V.Name)), V.Symbol});
  const uint64_t Stream = isPerThread(calleeOf(Call)->getName()) ? StreamPerThread : 0;
  Constant *Contents = ConstantStruct::getAnon(
      {B.CreateGlobalString(quote(Stub), "", 0, &M), &Stub, B.getInt64(Stream),
       B.getInt64(Places.size() / 2), B.getInt64(Variables.size() / 2),
       createTable(M, ConstantDataArray::get(M.getContext(), Places)),
       createTable(M, ConstantStruct::getAnon(M.getContext(), Variables)),
       Constant::getNullValue(
           ArrayType::get(B.getInt8Ty(), sizeof(Kernel) - offsetof(Kernel, Loaded)))});
  auto *Description = new GlobalVariable(M, Contents->getType(), false, Stub.getLinkage(), Contents,
                                         descriptionName(Stub));
  Description->setVisibility(Stub.getVisibility());
  for (CallBase *Registration : registrations(M, "__cudaRegisterFunction"))
    if (Registration->getArgOperand(1) == &Stub)
      registerVariants(*Registration, *Description);
}

} // namespace adpass
