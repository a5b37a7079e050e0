#include "prepare/Variadic.h"

#include "rules/Library.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

/// A va_list of x86-64: two offsets into the saved registers, the stack, and those registers.
static constexpr uint64_t IntegerRegistersEnd = 48, FloatRegistersEnd = 176, ListBytes = 24;
static constexpr uint64_t SlotBytes = 8;

/// Copies \p Extra to new memory, and returns that.
static Value *spill(IRBuilderBase &B, MutableArrayRef<Argument> Extra) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  AllocaInst *Area = createLocal(B, B.getInt8Ty());
  uint64_t End = 0;
  for (Argument &Arg : Extra) {
    Type *Ty = Arg.hasByValAttr() ? Arg.getParamByValType() : Arg.getType();
    const Align Alignment = std::max(DL.getABITypeAlign(Ty), Align(SlotBytes));
    End = alignTo(End, Alignment);
    if (Value *Slot = byteOffset(B, Area, End); Arg.hasByValAttr())
      B.CreateMemCpy(Slot, Alignment, &Arg, {}, sizeOf(Ty, DL));
    else
      B.CreateStore(&Arg, Slot);
    End += DL.getTypeAllocSize(Ty);
    Area->setAlignment(std::max(Area->getAlign(), Alignment));
  }
  // Each slot is a tagged union, of which the function learns the tag in some other way.
  Type *Slots =
      ArrayType::get(StructType::create("union.slot", B.getInt64Ty()), divideCeil(End, SlotBytes));
  Area->setAllocatedType(StructType::create({Slots, B.getInt8Ty()}, "struct.arguments"));
  return Area;
}

static Function *fixedCopy(Function &Variadic, CallBase &Call) {
  auto *Ty = FunctionType::get(
      Call.getType(), map_to_vector(Call.args(), [](Value *V) { return V->getType(); }), false);
  std::string Name = Variadic.getName().str() + " with";
  raw_string_ostream OS(Name);
  for (const Use &Arg : Call.args())
    OS << ' '
       << *(Call.isByValArgument(Arg.getOperandNo()) ? Call.getParamByValType(Arg.getOperandNo())
                                                     : Arg->getType());
  if (Function *Known = Variadic.getParent()->getFunction(Name))
    return Known;

  Function *F = Function::Create(Ty, Function::InternalLinkage, Name, Variadic.getParent());
  ValueToValueMapTy Map;
  for (auto [Old, New] : zip(Variadic.args(), F->args()))
    Map[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(F, &Variadic, Map, CloneFunctionChangeType::LocalChangesOnly, Returns);
  F->setVisibility(Function::DefaultVisibility);
  F->setDSOLocal(true);
  const MutableArrayRef<Argument> Extra(F->arg_begin() + Variadic.arg_size(), F->arg_end());
  for (Argument &Arg : Extra)
    if (Call.isByValArgument(Arg.getArgNo()))
      Arg.addAttr(Call.getParamAttr(Arg.getArgNo(), Attribute::ByVal));

  IRBuilder<> B(&*F->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Area = spill(B, Extra);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Start = dyn_cast<VAStartInst>(&I)) {
      B.SetInsertPoint(Start);
      Value *List = Start->getArgList();
      B.CreateStore(B.getInt32(IntegerRegistersEnd), List);
      B.CreateStore(B.getInt32(FloatRegistersEnd), byteOffset(B, List, 4));
      B.CreateStore(Area, byteOffset(B, List, 8));
      B.CreateStore(Constant::getNullValue(B.getPtrTy()), byteOffset(B, List, 16));
      Start->eraseFromParent();
    }
  return F;
}

void fixVariadicCalls(Function &F) {
  const Triple &Target = F.getParent()->getTargetTriple();
  if (Target.getArch() != Triple::x86_64 || Target.isOSWindows())
    return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallBase>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (auto *Copy = dyn_cast<VACopyInst>(&I))
      IRBuilder<>(Copy).CreateMemCpy(Copy->getDest(), {}, Copy->getSrc(), {}, ListBytes);
    if (isa<VACopyInst, VAEndInst>(I))
      I.eraseFromParent();
    else if (Callee && Callee->isVarArg() && !Callee->isDeclaration() &&
             !Callee->isInterposable() && !findLibraryCall(I))
      Call->setCalledFunction(fixedCopy(*Callee, *Call));
  }
}

} // namespace adpass
