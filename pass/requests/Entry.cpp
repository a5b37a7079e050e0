// Both sides of an entry function: its body, and the call that replaces a request.

#include "requests/Names.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

static bool hasShadow(const RequestArgument &Arg, const Parameter &P) {
  return Arg.Kind != Marker::Const && !P.Ty->isIntegerTy();
}

/// The type of the variable that the caller passes the address of, if it does.
static Type *variableType(const Value *Ptr) {
  Ptr = Ptr->stripPointerCasts();
  if (const auto *Local = dyn_cast<AllocaInst>(Ptr))
    return Local->getAllocatedType();
  const auto *G = dyn_cast<GlobalVariable>(Ptr);
  return G && G->getValueType()->isSized() ? G->getValueType() : nullptr;
}

/// Counts the operands of \p Request that lead into \p V, and adds two for any other way that its
/// address gets out.
static unsigned countWaysInto(const Value &V, const CallBase &Request) {
  unsigned Ways = 0;
  for (const Use &U : V.uses()) {
    const auto *I = cast<Instruction>(U.getUser());
    if (isa<GetElementPtrInst>(I))
      Ways += countWaysInto(*I, Request);
    else if (I == &Request)
      ++Ways;
    else if (!isa<LoadInst, MemIntrinsic, LifetimeIntrinsic>(I) &&
             !(isa<StoreInst>(I) && U.getOperandNo() == 1))
      Ways += 2;
  }
  return Ways;
}

Entry createEntry(const Request &R) {
  Function &Target = *R.Target;
  IRBuilder<> B(Target.getContext());
  SmallVector<EntryParameter> Params;
  SmallVector<Type *> Types;
  for (auto [Arg, P] : zip(R.Args, R.Sig.Params)) {
    EntryParameter &Param = Params.emplace_back(EntryParameter{
        hasShadow(Arg, P), Arg.Kind == Marker::DupNoNeed, P.isDirect() ? nullptr : P.Ty});
    if (const Value *Given = *Arg.Primal.Operands[0]; P.Ty->isPointerTy()) {
      Param.Pointee = P.Pointee && !P.Pointee->isStructTy() ? P.Pointee : variableType(Given);
      Param.Pointee = Param.Pointee ? Param.Pointee : P.Pointee;
      Param.Variable = getUnderlyingObject(Given);
    }
    Param.Given = P.isDirect() ? Arg.Primal.Operands[0]->get() : nullptr;
    Types.push_back(P.isDirect() ? P.Ty : B.getPtrTy());
  }
  if (R.Sig.Result) {
    Params.push_back({R.hasActiveResult(), !R.ReturnsPrimal, R.Sig.Result});
    Types.push_back(B.getPtrTy());
  }

  Function &Model = Target.isDeclaration() ? *R.Call->getFunction() : Target;
  Function *F = createFunctionLike(Model, FunctionType::get(B.getVoidTy(), Types, false),
                                   "adpass." + Target.getName());
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  attachSubprogram(*F, F->getName());
  B.SetCurrentDebugLocation(DILocation::get(B.getContext(), 0, 0, F->getSubprogram()));
  // The state of a loop can stay in registers if it is in a variable that nothing else leads to.
  for (auto [Param, Formal] : zip(Params, F->args()))
    if (isa_and_nonnull<AllocaInst>(Param.Variable) && countWaysInto(*Param.Variable, *R.Call) == 1)
      Formal.addAttr(Attribute::NoAlias);
  Argument *Result = R.Sig.Result ? F->getArg(F->arg_size() - 1) : nullptr;
  SmallVector<Value *> Args;
  if (Target.hasStructRetAttr())
    Args.push_back(Result);
  for (auto [Arg, P, Formal] : zip(R.Args, R.Sig.Params, F->args())) {
    if (Function *Callback = P.isDirect() ? knownFunction(*Arg.Primal.Operands[0]) : nullptr)
      Args.push_back(Callback);
    else if (P.isDirect() || P.Pieces.empty())
      Args.push_back(B.CreateBitOrPointerCast(&Formal, Target.getArg(Args.size())->getType()));
    else
      for (const Leaf &Piece : P.Pieces)
        Args.push_back(B.CreateAlignedLoad(Piece.Ty, byteOffset(B, &Formal, Piece.Offset),
                                           alignmentInPrivate(Piece.Offset)));
  }
  CallInst *Call = B.CreateCall(&Target, Args);
  Call->setCallingConv(Target.getCallingConv());
  Call->setAttributes(Target.getAttributes().removeFnAttributes(B.getContext()));
  if (!Call->getType()->isVoidTy())
    B.CreateStore(Call, Result);
  B.CreateRetVoid();
  if (any_of(Args, IsaPred<Function>))
    inlineWrappers(*F->getParent(), F);
  return {F, Params};
}

namespace {
/// Builds the code around the call to a derivative.
class CallSite {
public:
  explicit CallSite(const Request &R) : R(R), DL(R.Call->getDataLayout()), B(R.Call) {}

  void emit(Function &Derivative);

private:
  Value *convert(Value *V, Type *Ty, bool Signed = true);
  AllocaInst *zeroed(Type *Ty);
  Value *pass(const Passed &Given, const Parameter &P);
  Value *shadowFor(const RequestArgument &Arg, const Parameter &P, unsigned Direction);
  void deliver(ArrayRef<Value *> Fields);

  const Request &R;
  const DataLayout &DL;
  IRBuilder<> B;
};
} // namespace

Value *CallSite::convert(Value *V, Type *Ty, bool Signed) {
  if (Ty->isIntegerTy(1))
    return B.CreateIsNotNull(V);
  return B.CreateCast(CastInst::getCastOpcode(V, Signed, Ty, true), V, Ty);
}

/// Fresh memory for \p Ty, with room for the whole registers that the ABI may move it in.
AllocaInst *CallSite::zeroed(Type *Ty) {
  const uint64_t Size = alignTo(DL.getTypeAllocSize(Ty), 8);
  Type *Padding = ArrayType::get(B.getInt8Ty(), Size - DL.getTypeAllocSize(Ty));
  AllocaInst *Memory = createLocal(B, StructType::get(Ty, Padding));
  Memory->setAlignment(std::max(Memory->getAlign(), Align(16)));
  B.CreateMemSet(Memory, B.getInt8(0), Size, Memory->getAlign());
  return Memory;
}

Value *CallSite::pass(const Passed &Given, const Parameter &P) {
  if (P.isDirect()) {
    const Use &U = *Given.Operands[0];
    return convert(U, P.Ty,
                   !R.Call->paramHasAttr(U.getOperandNo(), Attribute::ZExt) &&
                       !U->getType()->isIntegerTy(1));
  }
  Value *Memory = zeroed(P.Ty);
  if (Given.ByVal)
    B.CreateMemCpy(Memory, {}, *Given.Operands[0], {}, sizeOf(P.Ty, DL));
  else
    for (auto [U, Piece] : zip(Given.Operands, P.Pieces))
      B.CreateAlignedStore(convert(*U, Piece.Ty), byteOffset(B, Memory, Piece.Offset),
                           alignmentInPrivate(Piece.Offset));
  return Memory;
}

Value *CallSite::shadowFor(const RequestArgument &Arg, const Parameter &P, unsigned Direction) {
  if (!Arg.Stride)
    return pass(Arg.Shadows[Direction], P);
  Value *Distance = B.CreateMul(convert(*Arg.Stride, B.getInt64Ty()), B.getInt64(Direction));
  return B.CreatePtrAdd(pass(Arg.Shadows[0], P), Distance);
}

/// Returns the contents of \p Fields from the request, as one struct or as its first scalar.
void CallSite::deliver(ArrayRef<Value *> Fields) {
  Type *Want = resultType(*R.Call);
  if (!Want)
    return;
  auto *Have = StructType::get(B.getContext(), R.resultFields());
  Value *Packed = zeroed(sizeOf(Have, DL) > sizeOf(Want, DL) ? Have : Want);
  for (auto [I, Field] : enumerate(Fields))
    B.CreateMemCpy(B.CreateStructGEP(Have, Packed, I), {}, Field, {},
                   sizeOf(Have->getElementType(I), DL));
  if (R.Call->hasStructRetAttr()) {
    B.CreateMemCpy(R.Call->getArgOperand(0), {}, Packed, {}, sizeOf(Want, DL));
    return;
  }
  Type *First = Fields.empty() || !Want->isFloatingPointTy() ? Want : leaves(Have, DL)[0].Ty;
  Value *Result = B.CreateLoad(First, Packed);
  R.Call->replaceAllUsesWith(First == Want ? Result : convert(Result, Want));
}

void CallSite::emit(Function &Derivative) {
  SmallVector<Value *> Args, Shadows, Fields;
  for (auto [Arg, P] : zip(R.Args, R.Sig.Params)) {
    Args.push_back(pass(Arg.Primal, P));
    for (unsigned I = 0; I < R.Width && hasShadow(Arg, P); ++I)
      Shadows.push_back(Arg.Kind == Marker::Out ? Fields.emplace_back(zeroed(P.Ty))
                                                : shadowFor(Arg, P, I));
  }
  if (R.Sig.Result)
    Args.push_back(zeroed(R.Sig.Result));
  for (unsigned I = 0; I < R.Width && R.hasActiveResult(); ++I) {
    Shadows.push_back(zeroed(R.Sig.Result));
    if (R.Direction == Mode::Forward)
      Fields.push_back(Shadows.back());
    else
      B.CreateStore(R.Seeds.empty() ? ConstantFP::get(R.Sig.Result, 1)
                                    : convert(*R.Seeds[I % R.Seeds.size()], R.Sig.Result),
                    Shadows.back());
  }
  if (R.Sig.Result && R.ReturnsPrimal)
    Fields.insert(Fields.begin(), Args.back());
  append_range(Args, Shadows);

  if (auto *Invoke = dyn_cast<InvokeInst>(R.Call))
    SplitBlockPredecessors(Invoke->getNormalDest(), Invoke->getParent(), "");
  createCallLike(*R.Call, &Derivative, Args);
  B.SetInsertPoint(after(*R.Call));
  deliver(Fields);
  R.Call->eraseFromParent();
}

void replaceRequest(const Request &R, Function &Derivative) { CallSite(R).emit(Derivative); }

void discardRequest(CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  CallBase *Plain = Invoke ? changeToCall(Invoke) : &Call;
  if (!Plain->use_empty())
    Plain->replaceAllUsesWith(PoisonValue::get(Plain->getType()));
  Plain->eraseFromParent();
}

} // namespace adpass
