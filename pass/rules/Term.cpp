#include "rules/Term.h"

#include "rules/MathNames.h"
#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

/// APFloat takes no long double, but two doubles hold all the bits of one.
static Constant *floatingConstant(Type *Ty, long double Number) {
  auto Convert = [](APFloat X, const fltSemantics &To) {
    bool Inexact;
    X.convert(To, APFloat::rmNearestTiesToEven, &Inexact);
    return X;
  };
  const auto High = static_cast<double>(Number);
  APFloat Sum = Convert(APFloat(High), APFloat::IEEEquad());
  if (High != Number)
    Sum = Sum + Convert(APFloat(static_cast<double>(Number - High)), APFloat::IEEEquad());
  return ConstantFP::get(Ty, Convert(Sum, Ty->getScalarType()->getFltSemantics()));
}

Value *Term::as(Type *Ty) const {
  if (Ty->isIntegerTy())
    return V ? B->CreateSExtOrTrunc(V, Ty) : ConstantInt::getSigned(Ty, Number);
  if (!V)
    return floatingConstant(Ty, Number);
  return V->getType()->isIntegerTy() ? B->CreateSIToFP(V, Ty) : B->CreateFPCast(V, Ty);
}

Term Term::leader(ArrayRef<Term> Terms) {
  auto Rank = [](const Term &T) {
    return !T.V ? 0 : T.V->getType()->isIntegerTy() ? 1 : T.digits();
  };
  const Term Widest = *max_element(Terms, [&](Term X, Term Y) { return Rank(X) < Rank(Y); });
  assert(Widest.V && "a formula needs a value to take its type from");
  return Widest;
}

Term Term::binary(Instruction::BinaryOps Floating, Instruction::BinaryOps Integral, Term X,
                  Term Y) {
  const Term L = leader({X, Y});
  Type *Ty = L.V->getType();
  Value *Left = X.as(Ty), *Right = Y.as(Ty);
  return L.with(L.B->CreateBinOp(Ty->isIntegerTy() ? Integral : Floating, Left, Right));
}

Term Term::compare(CmpInst::Predicate Floating, CmpInst::Predicate Integral, Term X, Term Y) {
  const Term L = leader({X, Y});
  Type *Ty = L.V->getType();
  Value *Left = X.as(Ty), *Right = Y.as(Ty);
  return L.with(L.B->CreateCmp(Ty->isIntegerTy() ? Integral : Floating, Left, Right));
}

Term operator+(Term X, Term Y) { return Term::binary(Instruction::FAdd, Instruction::Add, X, Y); }
Term operator-(Term X, Term Y) { return Term::binary(Instruction::FSub, Instruction::Sub, X, Y); }
Term operator*(Term X, Term Y) { return Term::binary(Instruction::FMul, Instruction::Mul, X, Y); }
Term operator-(Term X) { return X.with(X.B->CreateFNeg(X.V)); }
Term operator<(Term X, Term Y) { return Term::compare(CmpInst::FCMP_OLT, CmpInst::ICMP_SLT, X, Y); }
Term operator<=(Term X, Term Y) {
  return Term::compare(CmpInst::FCMP_OLE, CmpInst::ICMP_SLE, X, Y);
}
Term operator!=(Term X, Term Y) { return Term::compare(CmpInst::FCMP_UNE, CmpInst::ICMP_NE, X, Y); }
Term operator||(Term X, Term Y) { return X.with(X.B->CreateOr(X.V, Y.V)); }
Term operator&&(Term X, Term Y) { return X.with(X.B->CreateAnd(X.V, Y.V)); }
Term isNaN(Term X) { return X.with(X.B->CreateFCmpUNO(X.V, X.V)); }
Term integer(int Number, Term Beside) { return Beside.with(Beside.B->getInt32(Number)); }

Term operator/(Term X, Term Y) {
  const Term Quotient = Term::binary(Instruction::FDiv, Instruction::SDiv, X, Y);
  if (auto *I = dyn_cast<Instruction>(Quotient.V); I && Quotient.Fast)
    I->setHasApproxFunc(true);
  return Quotient;
}

Term choose(Term Condition, Term X, Term Y) {
  IRBuilderBase &B = *Condition.B;
  // Two numbers have no type of their own. As floats they widen nothing that they meet.
  Type *Ty = X.V || Y.V ? Term::leader({X, Y}).V->getType() : B.getFloatTy();
  Value *Then = X.as(Ty), *Else = Y.as(Ty);
  return Condition.with(B.CreateSelect(Condition.V, Then, Else));
}

Term product(Term X, Term Y) {
  using namespace PatternMatch;
  const Term L = Term::leader({X, Y});
  Type *Ty = L.V->getType();
  Value *Left = X.as(Ty), *Right = Y.as(Ty);
  if (match(Left, m_FiniteNonZero()))
    return X * Y;
  CallInst *Call = createPure(*L.B, "product", Ty, {Left, Right});
  markRepeatable(*Call);
  return L.with(Call);
}

/// Frees the symbol of a library function, which the program may have taken for something else.
static void reclaim(Module &M, const Twine &Symbol, bool MayBeReplaced) {
  GlobalValue *Own = M.getNamedValue(Symbol.str());
  if (!Own || (isa<Function>(Own) && Own->isDeclarationForLinker()))
    return;
  if (Own->hasLocalLinkage())
    Own->setName(Symbol + ".own");
  else if (!MayBeReplaced)
    M.getContext().emitError("ADPass: a derivative needs '" + Symbol +
                             "' from the maths library, but the program has its own; rename that, "
                             "or make it static");
}

Term call(StringRef Name, ArrayRef<Term> Args) {
  const Term L = Term::leader(Args);
  IRBuilderBase &B = *L.B;
  Module &M = *B.GetInsertBlock()->getModule();
  Type *Ty = L.V->getType()->is16bitFPTy() ? B.getFloatTy() : L.V->getType();
  const auto Values = map_to_vector(
      Args, [&](Term T) { return T.V && T.V->getType()->isIntegerTy() ? T.V : T.as(Ty); });
  if (Name == "pow" && PatternMatch::match(Values[1], PatternMatch::m_FPOne()))
    return Args[0];

  const std::string Symbol = mathSymbol(M, Name, Ty, L.Fast);
  const Intrinsic::ID ID = mathIntrinsic(M, Name);
  // A program that defines one of the basic functions for the linker is supplying its own libm.
  if (!StringRef(Symbol).starts_with("__"))
    reclaim(M, Symbol, /*MayBeReplaced=*/ID);
  Value *Result;
  if (ID) {
    Result = B.CreateIntrinsic(Ty, ID, Values);
  } else {
    const auto Params = map_to_vector(Values, [](const Value *V) { return V->getType(); });
    CallInst *Call =
        B.CreateCall(M.getOrInsertFunction(Symbol, FunctionType::get(Ty, Params, false)), Values);
    Call->setDoesNotAccessMemory();
    Call->setDoesNotThrow();
    Call->addFnAttr(Attribute::WillReturn);
    Result = Call;
  }
  if (auto *I = dyn_cast<Instruction>(Result))
    markRepeatable(*I);
  return L.with(Result);
}

} // namespace adpass
