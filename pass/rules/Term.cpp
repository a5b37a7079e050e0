#include "rules/Term.h"

#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

Value *Term::as(Type *Ty) const {
  if (!V)
    return ConstantFP::get(Ty, Number);
  return V->getType()->isIntegerTy() ? B->CreateSIToFP(V, Ty) : B->CreateFPCast(V, Ty);
}

Term Term::leader(ArrayRef<Term> Terms) {
  const Term *Found =
      find_if(Terms, [](Term T) { return T.V && T.V->getType()->isFloatingPointTy(); });
  assert(Found != Terms.end() && "a formula needs a floating operand to take its type from");
  return *Found;
}

Term Term::binary(unsigned Opcode, Term X, Term Y) {
  const Term L = leader({X, Y});
  Value *Left = X.as(L.V->getType()), *Right = Y.as(L.V->getType());
  return {*L.B, L.B->CreateBinOp(static_cast<Instruction::BinaryOps>(Opcode), Left, Right)};
}

Term Term::compare(CmpInst::Predicate Predicate, Term X, Term Y) {
  const Term L = leader({X, Y});
  Value *Left = X.as(L.V->getType()), *Right = Y.as(L.V->getType());
  return {*L.B, L.B->CreateFCmp(Predicate, Left, Right)};
}

Term operator+(Term X, Term Y) { return Term::binary(Instruction::FAdd, X, Y); }
Term operator-(Term X, Term Y) { return Term::binary(Instruction::FSub, X, Y); }
Term operator*(Term X, Term Y) { return Term::binary(Instruction::FMul, X, Y); }
Term operator/(Term X, Term Y) { return Term::binary(Instruction::FDiv, X, Y); }
Term operator-(Term X) { return {*X.B, X.B->CreateFNeg(X.V)}; }
Term operator<(Term X, Term Y) { return Term::compare(CmpInst::FCMP_OLT, X, Y); }
Term operator<=(Term X, Term Y) { return Term::compare(CmpInst::FCMP_OLE, X, Y); }
Term operator!=(Term X, Term Y) { return Term::compare(CmpInst::FCMP_UNE, X, Y); }
Term operator||(Term X, Term Y) { return {*X.B, X.B->CreateOr(X.V, Y.V)}; }
Term isNaN(Term X) { return Term::compare(CmpInst::FCMP_UNO, X, X); }

Term choose(Term Condition, Term X, Term Y) {
  IRBuilderBase &B = *Condition.B;
  // Two numbers have no type of their own. Every floating type converts from double.
  Type *Ty = X.V || Y.V ? Term::leader({X, Y}).V->getType() : B.getDoubleTy();
  Value *Then = X.as(Ty), *Else = Y.as(Ty);
  return {B, B.CreateSelect(Condition.V, Then, Else)};
}

Term call(StringRef Name, ArrayRef<Term> Args) {
  const Term L = Term::leader(Args);
  IRBuilderBase &B = *L.B;
  Module &M = *B.GetInsertBlock()->getModule();
  Type *Ty = L.V->getType();
  if (Ty->getPrimitiveSizeInBits() < 32)
    Ty = B.getFloatTy();
  const auto Values = map_to_vector(Args, [&](Term T) { return T.as(Ty); });
  if (Name == "pow" && PatternMatch::match(Values[1], PatternMatch::m_FPOne()))
    return Args[0];

  // NVPTX has instructions for few of LLVM's intrinsics; libdevice has the rest.
  const Intrinsic::ID ID = Intrinsic::lookupIntrinsicID(("llvm." + Name).str());
  const bool Native = ID == Intrinsic::copysign || ID == Intrinsic::fabs;
  Value *Result;
  if (ID && (Native || !isDevice(M))) {
    Result = B.CreateIntrinsic(ID, Ty, Values);
  } else {
    const char *Prefix = isDevice(M) && !Name.starts_with("__") ? "__nv_" : "";
    const char *Suffix = Ty->isFloatTy() ? "f" : Ty->isDoubleTy() ? "" : "l";
    auto *FTy = FunctionType::get(Ty, SmallVector<Type *>(Values.size(), Ty), false);
    CallInst *Call =
        B.CreateCall(M.getOrInsertFunction((Prefix + Name + Suffix).str(), FTy), Values);
    Call->setDoesNotAccessMemory();
    Call->setDoesNotThrow();
    Call->addFnAttr(Attribute::WillReturn);
    Result = Call;
  }
  if (auto *I = dyn_cast<Instruction>(Result))
    markRepeatable(*I);
  return {B, Result};
}

} // namespace adpass
