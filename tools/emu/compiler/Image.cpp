//===- Image.cpp - Describe a module's kernels and variables --------------===//
//
// Builds the tables of Abi.h. A kernel gets an entry point that unpacks an array of pointers to its
// arguments. Global and constant variables stay where they are, and are listed so that the runtime
// can check accesses to them. Several blocks run at once, so a shared variable becomes an offset
// into the running block's memory. The Image is the only symbol that stays visible.
//
//===----------------------------------------------------------------------===//

#include "Abi.h"
#include "compiler/Lowering.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;
using namespace adpass::emu;

static bool isShared(const GlobalVariable &Global) {
  return Global.getAddressSpace() == static_cast<unsigned>(Space::Shared);
}

static uint64_t sizeOf(const GlobalVariable &Global) {
  return Global.getDataLayout().getTypeAllocSize(Global.getValueType());
}

static Constant *number(Module &M, uint64_t Value) {
  return ConstantInt::get(Type::getInt64Ty(M.getContext()), Value);
}

static GlobalVariable *define(Module &M, Constant *Contents) {
  return new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, Contents);
}

static Constant *table(Module &M, ArrayRef<Constant *> Rows) {
  return define(M, ConstantStruct::getAnon(M.getContext(), Rows));
}

static Constant *nameOf(Module &M, const GlobalValue &Global) {
  return define(M, ConstantDataArray::getString(M.getContext(), Global.getName()));
}

static uint64_t reachableSharedBytes(Function &Kernel) {
  SetVector<Constant *> Reached;
  auto ReachOperands = [&](User &From) {
    for (Value *Operand : From.operands())
      if (auto *Next = dyn_cast_or_null<Constant>(Operand))
        Reached.insert(Next);
  };
  uint64_t Bytes = 0;
  Reached.insert(&Kernel);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    Constant *Current = Reached[Next];
    ReachOperands(*Current);
    if (auto *F = dyn_cast<Function>(Current))
      for (Instruction &I : instructions(*F))
        ReachOperands(I);
    if (auto *Global = dyn_cast<GlobalVariable>(Current); Global && isShared(*Global))
      Bytes += sizeOf(*Global);
  }
  return Bytes;
}

/// The bound that __launch_bounds__ gives, or the hardware's.
static uint64_t maxThreads(const Function &Kernel) {
  constexpr uint64_t Limit = 1024;
  StringRef Extents = Kernel.getFnAttribute("nvvm.maxntid").getValueAsString();
  uint64_t Product = Extents.empty() ? Limit : 1, Extent = 0;
  for (StringRef Text : split(Extents, ','))
    Product *= to_integer(Text, Extent) ? Extent : 1;
  return std::min(Product, Limit);
}

static Type *passedType(const Argument &Parameter) {
  return Parameter.hasByValAttr() ? Parameter.getParamByValType() : Parameter.getType();
}

static Function *createEntry(Function &Kernel) {
  IRBuilder<> B(Kernel.getContext());
  Function *Entry = Function::Create(
      FunctionType::get(B.getVoidTy(), B.getPtrTy(), /*isVarArg=*/false),
      GlobalValue::InternalLinkage, Kernel.getName() + ".entry", Kernel.getParent());
  B.SetInsertPoint(BasicBlock::Create(Kernel.getContext(), "", Entry));
  SmallVector<Value *> Args;
  for (Argument &Parameter : Kernel.args()) {
    Value *Slot = B.CreateConstGEP1_32(B.getPtrTy(), Entry->getArg(0), Parameter.getArgNo());
    Value *Source = B.CreateLoad(B.getPtrTy(), Slot);
    Type *Ty = passedType(Parameter);
    if (!Parameter.hasByValAttr()) {
      Args.push_back(B.CreateAlignedLoad(Ty, Source, Align()));
      continue;
    }
    AllocaInst *Copy = B.CreateAlloca(Ty);
    Copy->setAlignment(std::max(Copy->getAlign(), Parameter.getParamAlign().valueOrOne()));
    B.CreateMemCpy(Copy, Align(), Source, Align(), Kernel.getDataLayout().getTypeAllocSize(Ty));
    Args.push_back(Copy);
  }
  B.CreateCall(&Kernel, Args)->setAttributes(Kernel.getAttributes());
  B.CreateRetVoid();
  return Entry;
}

static Expected<Constant *> describeKernel(Function &Kernel) {
  Module &M = *Kernel.getParent();
  uint64_t SharedBytes = reachableSharedBytes(Kernel);
  if (SharedBytes > DefaultSharedLimit)
    return createStringError(demangle(Kernel.getName()) + " has " + Twine(SharedBytes) +
                             " bytes of shared variables, and the limit is " +
                             Twine(DefaultSharedLimit));
  SmallVector<Constant *> Sizes;
  for (Argument &Parameter : Kernel.args())
    Sizes.push_back(number(M, M.getDataLayout().getTypeAllocSize(passedType(Parameter))));
  return ConstantStruct::getAnon({nameOf(M, Kernel), createEntry(Kernel), number(M, Sizes.size()),
                                  table(M, Sizes), number(M, SharedBytes),
                                  number(M, maxThreads(Kernel))});
}

static Constant *describeVariable(GlobalVariable &Global) {
  Module &M = *Global.getParent();
  bool InConstantSpace = Global.getAddressSpace() == static_cast<unsigned>(Space::Constant);
  bool IsReadOnly = InConstantSpace || Global.isConstant();
  // The host may copy to any symbol, and no two may share storage.
  Global.setConstant(false);
  Global.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  Space Home = InConstantSpace ? Space::Constant : Space::Global;
  return ConstantStruct::getAnon({nameOf(M, Global), &Global, number(M, sizeOf(Global)),
                                  number(M, static_cast<uint64_t>(Home)), number(M, IsReadOnly)});
}

static Error moveToBlockMemory(GlobalVariable &Global, uint64_t Offset) {
  convertUsersOfConstantsToInstructions(&Global);
  Global.removeDeadConstantUsers();
  DenseMap<Function *, Value *> Addresses;
  for (Use &U : make_early_inc_range(Global.uses())) {
    auto *I = dyn_cast<Instruction>(U.getUser());
    if (!I)
      return createStringError("an initialiser holds the address of the shared variable " +
                               demangle(Global.getName()));
    Value *&Address = Addresses[I->getFunction()];
    if (!Address) {
      IRBuilder<> B(&*I->getFunction()->getEntryBlock().begin());
      Value *Base = callRuntime(B, "adpassEmuSharedMemory", Global.getType());
      Address = B.CreatePtrAdd(Base, B.getInt64(Offset));
    }
    U.set(Address);
  }
  Global.eraseFromParent();
  return Error::success();
}

/// Returns the offset of dynamic shared memory, which all the undefined variables name.
static Expected<uint64_t> layOutSharedMemory(Module &M) {
  SmallVector<GlobalVariable *> Static, Dynamic;
  for (GlobalVariable &Global : M.globals())
    if (isShared(Global))
      (Global.isDeclaration() ? Dynamic : Static).push_back(&Global);
  uint64_t End = 0;
  for (GlobalVariable *Global : Static) {
    uint64_t Offset = alignTo(End, M.getDataLayout().getPreferredAlign(Global));
    End = Offset + sizeOf(*Global);
    if (Error E = moveToBlockMemory(*Global, Offset))
      return E;
  }
  End = alignTo(End, SharedAlignment);
  for (GlobalVariable *Global : Dynamic)
    if (Error E = moveToBlockMemory(*Global, End))
      return E;
  return End;
}

static void hideSymbols(Module &M) {
  for (GlobalVariable &Global : make_early_inc_range(M.globals()))
    if (Global.hasAppendingLinkage())
      Global.eraseFromParent();
  for (GlobalObject &Object : M.global_objects()) {
    if (Object.isDeclaration()) {
      Object.setDSOLocal(false);
      continue;
    }
    Object.setLinkage(GlobalValue::InternalLinkage);
    Object.setComdat(nullptr);
    Object.setSection("");
  }
}

Error adpass::emu::buildImage(Module &M) {
  hideSymbols(M);
  SmallVector<Constant *> Kernels, Variables;
  for (GlobalVariable *Global : to_vector(make_pointer_range(M.globals())))
    if (!Global->isDeclaration() && !isShared(*Global) && !Global->getName().starts_with(PlaceName))
      Variables.push_back(describeVariable(*Global));
  for (Function *F : to_vector(make_pointer_range(M))) {
    if (F->isDeclaration() || F->getCallingConv() != CallingConv::PTX_Kernel)
      continue;
    if (Error E = describeKernel(*F).moveInto(Kernels.emplace_back()))
      return E;
  }
  Expected<uint64_t> DynamicOffset = layOutSharedMemory(M);
  if (!DynamicOffset)
    return DynamicOffset.takeError();
  // A device function named like one of libm's must not capture the back end's calls to that.
  for (Function &F : M)
    if (!F.isDeclaration())
      F.setName(F.getName() + ".device");

  GlobalVariable *Root =
      define(M, ConstantStruct::getAnon({number(M, Kernels.size()), table(M, Kernels),
                                         number(M, Variables.size()), table(M, Variables),
                                         number(M, *DynamicOffset), number(M, architectureOf(M))}));
  Root->setName(ImageSymbol);
  Root->setLinkage(GlobalValue::ExternalLinkage);
  return Error::success();
}
