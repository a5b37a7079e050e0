#include "prepare/Variadic.h"

#include "rules/Library.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

/// A va_list of x86-64 has two offsets into the saved registers, the stack, and those registers.
static constexpr uint64_t IntegerRegistersEnd = 48, FloatRegistersEnd = 176, ListBytes = 24;
static constexpr uint64_t SlotBytes = 8, VectorBytes = 16;

namespace {
/// Where the next argument of each class goes, in one area: the saved registers, and then the
/// stack.
struct Cursor {
  uint64_t Integer = 0, Float = IntegerRegistersEnd, Stack = FloatRegistersEnd;

  uint64_t place(const Argument &Arg) {
    const DataLayout &DL = Arg.getParent()->getDataLayout();
    Type *Ty = Arg.hasByValAttr() ? Arg.getParamByValType() : Arg.getType();
    const uint64_t Size = alignTo(sizeOf(Ty, DL), SlotBytes);
    if (!Arg.hasByValAttr() && !Ty->isX86_FP80Ty() && Size <= VectorBytes) {
      if (Ty->isIntOrPtrTy() && Integer + Size <= IntegerRegistersEnd)
        return std::exchange(Integer, Integer + Size);
      if (!Ty->isIntOrPtrTy() && Float < FloatRegistersEnd)
        return std::exchange(Float, Float + VectorBytes);
    }
    Stack = alignTo(Stack, std::max(DL.getABITypeAlign(Ty), Arg.getParamAlign().valueOrOne()));
    return std::exchange(Stack, Stack + Size);
  }
};
} // namespace

/// Copies the parameters of \p F after the first \p Fixed to memory, and starts its lists there.
static void spill(Function &F, unsigned Fixed) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  AllocaInst *Area = createLocal(B, B.getInt8Ty());
  Area->setAlignment(Align(64));
  Cursor Next;
  for (const Argument &Arg : make_range(F.arg_begin(), F.arg_begin() + Fixed))
    Next.place(Arg);
  const Cursor First = Next;
  for (Argument &Arg : drop_begin(F.args(), Fixed))
    if (Value *Slot = byteOffset(B, Area, Next.place(Arg)); Arg.hasByValAttr())
      B.CreateMemCpy(Slot, {}, &Arg, {}, sizeOf(Arg.getParamByValType(), F.getDataLayout()));
    else
      B.CreateAlignedStore(&Arg, Slot, Align(SlotBytes));
  // Each slot is a tagged union, of which the function learns the tag in some other way.
  Type *Slot = StructType::create("union.slot", B.getInt64Ty());
  Area->setAllocatedType(StructType::create(
      {ArrayType::get(Slot, Next.Stack / SlotBytes), B.getInt8Ty()}, "struct.arguments"));

  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Start = dyn_cast<VAStartInst>(&I)) {
      B.SetInsertPoint(Start);
      Value *List = Start->getArgList();
      B.CreateStore(B.getInt32(First.Integer), List);
      B.CreateStore(B.getInt32(First.Float), byteOffset(B, List, 4));
      B.CreateStore(byteOffset(B, Area, First.Stack), byteOffset(B, List, 8));
      B.CreateStore(Area, byteOffset(B, List, 16));
      Start->eraseFromParent();
    }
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
  for (const unsigned I : seq(Variadic.arg_size(), F->arg_size()))
    if (Call.isByValArgument(I))
      F->addParamAttrs(I, AttrBuilder(F->getContext(), Call.getAttributes().getParamAttrs(I)));
  spill(*F, Variadic.arg_size());
  return F;
}

void fixVariadicCalls(Function &F) {
  const Triple &Target = tripleOf(*F.getParent());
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
