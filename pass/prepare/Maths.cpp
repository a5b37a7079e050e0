#include "prepare/Maths.h"

#include "rules/Library.h"
#include "rules/Math.h"
#include "rules/MathNames.h"

namespace adpass {

/// Marks a call that has been rewritten here, and says whether this is the first time.
static bool claim(CallInst &Call) {
  constexpr StringLiteral Mark = "adpass.rewritten";
  if (Call.hasFnAttr(Mark))
    return false;
  Call.addFnAttr(Attribute::get(Call.getContext(), Mark));
  return true;
}

/// Replaces sincos, in any of its forms, with a sine and a cosine.
static bool splitSinCos(CallInst &Call, const MathName &Name) {
  const bool HalfTurns = Name.is("sincospi&"), Returned = Call.getType()->isStructTy();
  if ((!HalfTurns && !Name.is("sincos&")) || Call.arg_size() != (Returned ? 1 : 3))
    return false;
  IRBuilder<> B(&Call);
  Value *X = Call.getArgOperand(0), *Pair = Returned ? PoisonValue::get(Call.getType()) : nullptr;
  for (const unsigned I : {0, 1}) {
    const std::string Function = std::string(I ? "cos" : "sin") + (HalfTurns ? "pi" : "");
    Value *Part = call(Function, Term(B, X, Name.Fast)).as(X->getType());
    if (Returned)
      Pair = B.CreateInsertValue(Pair, Part, I);
    else
      B.CreateStore(Part, Call.getArgOperand(I + 1));
  }
  if (Returned)
    Call.replaceAllUsesWith(Pair);
  Call.eraseFromParent();
  return true;
}

/// Scales in two steps where the partial 2^n of ldexp(x, n) may be out of range, though its product
/// with a tangent isn't. The excess goes first, so a result that is subnormal is still rounded
/// once.
///
///   ldexp(x, 1500)  ->  ldexp(ldexp(x, 477), 1023)
static void splitExponent(CallInst &Call) {
  Value *N = Call.getArgOperand(1);
  const fltSemantics &Format = Call.getType()->getFltSemantics();
  const int Least = APFloat::semanticsMinExponent(Format),
            Most = APFloat::semanticsMaxExponent(Format);
  const auto *Known = dyn_cast<ConstantInt>(N);
  if (!N->getType()->isIntegerTy() ||
      (Known && Least <= Known->getSExtValue() && Known->getSExtValue() <= Most) || !claim(Call))
    return;
  IRBuilder<> B(&Call);
  const Term Whole(B, N), Last = choose(Whole < Least, Least, choose(Most < Whole, Most, Whole));
  Value *Excess = (Whole - Last).value();
  Instruction *First = B.Insert(Call.clone());
  First->setOperand(1, Excess);
  Call.setArgOperand(0, First);
  Call.setArgOperand(1, Last.value());
}

/// Makes a maths call a function of its arguments. One with a second result writes it to a
/// temporary, from where an ordinary store takes it on.
static void purify(CallInst &Call, const MathName &Name) {
  Use &Last = Call.getArgOperandUse(Call.arg_size() - 1);
  if (!Last->getType()->isPointerTy()) {
    // The only effects are on errno and signgam, and they matter only if the file ever looks.
    const Module &M = *Call.getModule();
    if (M.getFunction("__errno_location") || (M.getNamedGlobal("signgam") && Name.is("lgamma")))
      return;
    Call.setDoesNotAccessMemory();
    Call.setDoesNotThrow();
    Call.addFnAttr(Attribute::WillReturn);
  } else if (claim(Call)) {
    IRBuilder<> B(Call.getNextNode());
    AllocaInst *Temporary = createLocal(B, Name.is("modf&") ? Call.getType() : B.getInt32Ty());
    B.CreateStore(B.CreateLoad(Temporary->getAllocatedType(), Temporary), Last);
    Last.set(Temporary);
  }
}

static bool isMaths(const CallInst &Call) {
  return findMathRule(Call) || (classify(Call) == CallKind::Pure && !Call.arg_empty() &&
                                Call.getCalledOperand()->getName().starts_with("__nv_"));
}

void simplifyMaths(CallInst &Call) {
  const MathName Name = mathName(Call);
  if (splitSinCos(Call, Name) || !isMaths(Call))
    return;
  purify(Call, Name);
  if (Name.is("ldexp") || Name.is("scalbn") || Name.is("scalbln"))
    splitExponent(Call);
}

} // namespace adpass
