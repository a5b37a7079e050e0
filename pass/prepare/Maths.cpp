#include "prepare/Maths.h"

#include "rules/Library.h"
#include "rules/Math.h"

namespace adpass {

/// Replaces sincos, in any of its forms, with a sine and a cosine.
static bool splitSinCos(CallInst &Call) {
  StringRef Name = calleeOf(Call) ? mathName(*calleeOf(Call)) : "";
  if (!Name.consume_front("sincos") || Call.arg_empty() ||
      !Call.getArgOperand(0)->getType()->isFloatingPointTy())
    return false;
  const StringRef Pi = Name.consume_front("pi") ? "pi" : "";
  const bool Returned = Call.getType()->isStructTy();
  if (!is_contained({"", "f", "l"}, Name) || Call.arg_size() != (Returned ? 1 : 3))
    return false;
  IRBuilder<> B(&Call);
  Value *X = Call.getArgOperand(0), *Pair = Returned ? PoisonValue::get(Call.getType()) : nullptr;
  const StringRef Fast = calleeOf(Call)->getName().contains("_fast_") ? "fast_" : "";
  for (const unsigned I : {0, 1}) {
    Value *Part = call((Fast + (I ? "cos" : "sin") + Pi).str(), Term(B, X)).as(X->getType());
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

/// Makes a maths call a function of its arguments. modf, frexp and remquo write their second result
/// to a temporary, from where an ordinary store takes it on.
static void purify(CallInst &Call) {
  Use &Last = Call.getArgOperandUse(Call.arg_size() - 1);
  if (!Last->getType()->isPointerTy()) {
    // Setting errno is the only effect, and it matters only if the file ever looks.
    if (Call.getModule()->getFunction("__errno_location"))
      return;
    Call.setDoesNotAccessMemory();
    Call.setDoesNotThrow();
    Call.addFnAttr(Attribute::WillReturn);
  } else if (!Call.hasFnAttr("adpass.redirected")) {
    IRBuilder<> B(Call.getNextNode());
    const bool Modf = mathName(*calleeOf(Call)).starts_with("modf");
    AllocaInst *Temporary = createLocal(B, Modf ? Call.getType() : B.getInt32Ty());
    B.CreateStore(B.CreateLoad(Temporary->getAllocatedType(), Temporary), Last);
    Last.set(Temporary);
    Call.addFnAttr(Attribute::get(Call.getContext(), "adpass.redirected"));
  }
}

static bool isMaths(const CallInst &Call) {
  return findMathRule(Call) || (classify(Call) == CallKind::Pure && !Call.arg_empty() &&
                                Call.getCalledOperand()->getName().starts_with("__nv_"));
}

void simplifyMaths(CallInst &Call) {
  if (!splitSinCos(Call) && isMaths(Call))
    purify(Call);
}

} // namespace adpass
