// The steps, run on labels instead of numbers, find what depends on what. A label is the first 32
// bits of a tangent. No partial changes it, whatever its value, and a sum joins two of them.

#include "linearise/Steps.h"
#include "support/Operations.h"

namespace adpass {

static Value *toLabel(IRBuilderBase &B, Value *Tangent) {
  Type *Bits = B.getIntNTy(Tangent->getType()->getPrimitiveSizeInBits());
  return B.CreateTrunc(B.CreateBitCast(Tangent, Bits), B.getInt32Ty());
}

static Value *fromLabel(IRBuilderBase &B, Value *Label, Type *Ty) {
  return B.CreateBitCast(B.CreateZExt(Label, B.getIntNTy(Ty->getPrimitiveSizeInBits())), Ty);
}

/// What takes the place of the step \p I, or null if it only moves labels.
static Value *relabel(Instruction &I, const Step &S, Function &Join) {
  IRBuilder<> B(&I);
  auto Joined = [&](Value *X, Value *Y) {
    if (isa<Constant>(X) || isa<Constant>(Y))
      return isa<Constant>(X) ? Y : X;
    Value *Left = toLabel(B, X), *Right = toLabel(B, Y);
    return fromLabel(B, B.CreateCall(&Join, {Left, Right}), X->getType());
  };
  switch (S.Kind) {
  case Step::Add:
    return Joined(I.getOperand(0), I.getOperand(1));
  case Step::Negate:
  case Step::Scale:
    return I.getOperand(0);
  case Step::Cast:
    return fromLabel(B, toLabel(B, I.getOperand(0)), I.getType());
  case Step::Select:
    // A choice by an index or an address is the same at every point.
    return isa<ICmpInst>(I.getOperand(0)) ? nullptr : Joined(I.getOperand(1), I.getOperand(2));
  case Step::Accumulate: {
    Value *Old = B.CreateLoad(I.getType(), I.getOperand(0));
    B.CreateStore(Joined(Old, I.getOperand(1)), I.getOperand(0));
    return Old;
  }
  case Step::Drain: {
    SmallVector<Value *> Args(cast<CallBase>(I).args());
    Args.push_back(&Join);
    return callRuntime(B, "copy_labels", Args);
  }
  default:
    return nullptr;
  }
}

void useLabels(LinearFunction &L, Function &Join, Diagnostics &Diags) {
  for (const auto &[I, S] : L.orderedSteps()) {
    auto IsShort = [](const Layout::Run &R) { return R.Ty->is16bitFPTy(); };
    if (I->getType()->is16bitFPTy() ||
        (S.Kind == Step::Drain && (S.Bytes->isCuda() || any_of(S.Bytes->Contents->Runs, IsShort))))
      return Diags.error(*I, "ad_join can't follow 16-bit numbers, or the reverse sweep of a CUDA "
                             "copy; give the pattern yourself");
    if (Value *New = relabel(*I, S, Join)) {
      if (!I->use_empty())
        I->replaceAllUsesWith(New);
      I->eraseFromParent();
    }
  }
  L.Steps.clear();
}

} // namespace adpass
