// The code that replaces a request. In split mode the entry's private memory is on the tape.

#include "Interface.h"
#include "requests/Request.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

namespace {
/// Builds the code around the call to a derivative.
class CallSite {
public:
  explicit CallSite(const Request &R) : R(R), DL(R.Call->getDataLayout()), B(R.Call) {}

  void emit(Function &Derivative, Function *Reverse);
  void emitSecondHalf();

private:
  Value *convert(Value *V, Type *Ty, bool Signed = true);
  Value *zeroed(Type *Ty);
  Value *privateFor(Type *Ty);
  Value *keep(uint64_t Size);
  uint64_t key() const;
  Value *pass(const Passed &Given, const Parameter &P);
  Value *shadowFor(const RequestArgument &Arg, const Parameter &P, unsigned Direction);
  void gather();
  void deliver();

  const Request &R;
  const DataLayout &DL;
  IRBuilder<> B;
  SmallVector<Value *> Args, Fields; ///< For the derivative, and for the request's result.
  Value *Tape = nullptr;
  uint64_t Kept = runtime::TapeBytes + sizeof(runtime::SplitHeader);
};
} // namespace

Value *CallSite::convert(Value *V, Type *Ty, bool Signed) {
  if (Ty->isIntegerTy(1))
    return B.CreateIsNotNull(V);
  return B.CreateCast(CastInst::getCastOpcode(V, Signed, Ty, true), V, Ty);
}

Value *CallSite::zeroed(Type *Ty) {
  Value *Memory = createPrivate(B, Ty);
  B.CreateMemSet(Memory, B.getInt8(0), alignTo(DL.getTypeAllocSize(Ty), 8), alignmentInPrivate(0));
  return Memory;
}

/// The entry's memory for \p Ty. It has zeros, unless the first half has used it.
Value *CallSite::privateFor(Type *Ty) { return Tape ? keep(DL.getTypeAllocSize(Ty)) : zeroed(Ty); }

/// Both halves ask for the same pieces of the tape, in the same order.
Value *CallSite::keep(uint64_t Size) {
  return byteOffset(B, Tape, std::exchange(Kept, Kept + alignTo(Size, alignmentInPrivate(0))));
}

/// Tells apart the requests whose halves don't belong together.
uint64_t CallSite::key() const {
  std::string Text = R.Target->getName().split('.').first.str() + ' ' + utostr(R.Width) +
                     (R.ConstantResult ? "c" : " ");
  for (const RequestArgument &Arg : R.Args)
    Text += utostr(to_underlying(Arg.Kind == Marker::DupNoNeed ? Marker::Dup : Arg.Kind));
  return xxh3_64bits(Text);
}

Value *CallSite::pass(const Passed &Given, const Parameter &P) {
  if (P.isDirect()) {
    const Use &U = *Given.Operands[0];
    return convert(U, P.Ty,
                   !R.Call->paramHasAttr(U.getOperandNo(), Attribute::ZExt) &&
                       !U->getType()->isIntegerTy(1));
  }
  Value *Memory = privateFor(P.Ty);
  if (R.Part == Half::Second)
    return Memory;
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

/// Returns the contents of the fields from the request, as one struct or as its first scalar.
void CallSite::deliver() {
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

void CallSite::gather() {
  SmallVector<Value *> Shadows;
  for (auto [Arg, P] : zip(R.Args, R.Sig.Params)) {
    Args.push_back(pass(Arg.Primal, P));
    for (unsigned I = 0; I < R.Width && Arg.hasShadow(P); ++I) {
      Value *Shadow = Shadows.emplace_back(
          Arg.Kind == Marker::Out ? Fields.emplace_back(privateFor(P.Ty)) : shadowFor(Arg, P, I));
      // The tape may hold addresses within the shadow, so that can't be exchanged for another.
      if (Tape && P.isDirect())
        callRuntime(B, "split_bind", {keep(DL.getPointerSize()), Shadow, B.getInt32(!!R.Tape)});
    }
  }
  if (R.Sig.Result)
    Args.push_back(privateFor(R.Sig.Result));
  for (unsigned I = 0; I < R.Width && R.hasActiveResult(); ++I) {
    Shadows.push_back(privateFor(R.Sig.Result));
    if (R.Direction == Mode::Forward)
      Fields.push_back(Shadows.back());
    else
      B.CreateStore(R.Seeds.empty() ? ConstantFP::get(R.Sig.Result, 1)
                                    : convert(*R.Seeds[I % R.Seeds.size()], R.Sig.Result),
                    Shadows.back());
  }
  if (R.Part == Half::First)
    Fields.clear();
  if (R.Sig.Result && R.ReturnsPrimal)
    Fields.insert(Fields.begin(), Args.back());
  append_range(Args, Shadows);
}

void CallSite::emit(Function &Derivative, Function *Reverse) {
  if (Reverse)
    Tape = callRuntime(B, "split_open", {B.getInt64(0), B.getInt64(key()), Reverse}, B.getPtrTy());
  gather();
  if (Reverse) {
    cast<CallInst>(Tape)->setArgOperand(0, B.getInt64(Kept));
    Args.append({Tape, byteOffset(B, Tape, runtime::TapeBytes)});
    B.CreateStore(Tape, *Fields.insert(Fields.begin(), createLocal(B, B.getPtrTy())));
  }
  if (auto *Invoke = dyn_cast<InvokeInst>(R.Call))
    SplitBlockPredecessors(Invoke->getNormalDest(), Invoke->getParent(), "");
  createCallLike(*R.Call, &Derivative, Args);
  B.SetInsertPoint(after(*R.Call));
  deliver();
  R.Call->eraseFromParent();
}

void CallSite::emitSecondHalf() {
  Tape = *R.Tape;
  callRuntime(B, "split_check", {Tape, B.getInt64(key())});
  gather();
  callRuntime(B, "split_reverse", Tape);
  deliver();
  callRuntime(B, "split_close", Tape);
  discardRequest(*R.Call);
}

void replaceRequest(const Request &R, Function &Derivative, Function *Reverse) {
  CallSite(R).emit(Derivative, Reverse);
}

void replaceSecondHalf(const Request &R) { CallSite(R).emitSecondHalf(); }

void discardRequest(CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  CallBase *Plain = Invoke ? changeToCall(Invoke) : &Call;
  if (!Plain->use_empty())
    Plain->replaceAllUsesWith(PoisonValue::get(Plain->getType()));
  Plain->eraseFromParent();
}

} // namespace adpass
