// InstCombine and GVN are left out on purpose. They turn floats into integers and variables into
// the constants that they equal, and clang's pipeline runs them on the derivative anyway.

#include "prepare/Simplify.h"

#include "prepare/Assembly.h"
#include "prepare/CudaCalls.h"
#include "prepare/Device.h"
#include "prepare/Loops.h"
#include "prepare/Maths.h"
#include "prepare/Unions.h"
#include "ptx/Raise.h"
#include "rules/Library.h"
#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

void copyByValParameters(Function &F) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &Arg : F.args())
    if (Type *Ty = Arg.getParamByValType()) {
      AllocaInst *Copy = createLocal(B, Ty);
      Copy->setAlignment(std::max(Copy->getAlign(), Arg.getParamAlign().valueOrOne()));
      Arg.replaceAllUsesWith(Copy);
      B.CreateMemCpy(Copy, Copy->getAlign(), &Arg, {}, sizeOf(Ty, F.getDataLayout()));
    }
}

/// Passes an operand through an identity that the simplifier can't see through.
static void hide(Use &U) {
  if (isa<Constant>(U) || isOperation(*U, "hidden"))
    return;
  IRBuilder<> B(cast<Instruction>(U.getUser()));
  U.set(createPure(B, "hidden", U->getType(), U.get()));
}

/// Equal values may have different derivatives, so nothing may be learnt from an equality test, and
/// the operands of a minimum or maximum may not be swapped.
static void hideTies(Instruction &I) {
  if (auto *Compare = dyn_cast<FCmpInst>(&I); Compare && Compare->isEquality()) {
    hide(I.getOperandUse(0));
    hide(I.getOperandUse(1));
  } else if (auto *II = dyn_cast<IntrinsicInst>(&I); II && I.getType()->isFPOrFPVectorTy()) {
    // A vector's lanes can only be split while nothing hides them.
    if (II->isCommutative() && II->arg_size() == 2 && !I.getType()->isVectorTy())
      hide(I.getOperandUse(0));
  }
}

/// SROA takes a copy of unknown length to reach the end of its struct, and would turn all the
/// members from there on into one array of bytes.
static void keepMembersApart(MemIntrinsic &Call) {
  for (Use &U : Call.args())
    if (U->getType()->isPointerTy() && !isa<Constant>(Call.getLength()))
      hide(U);
    else if (isOperation(*U, "hidden"))
      U.set(cast<CallInst>(U)->getArgOperand(0));
}

/// Whether \p Call is known by name to be one that never throws.
static bool cannotThrow(const CallBase &Call) {
  const LibraryCall *Known = findLibraryCall(Call);
  return findMathRule(Call) || (calleeOf(Call) && isStub(*calleeOf(Call))) ||
         (Known && Known->Does != Role::Inactive && Known->Does != Role::Text &&
          (Known->Does != Role::Allocate || Known->Memory != Space::Plain));
}

/// Splits the scale of a vector of directions, which LLVM's scalariser doesn't know how to.
static void splitScale(Instruction &Scale) {
  IRBuilder<> B(&Scale);
  Value *Result = PoisonValue::get(Scale.getType());
  for (unsigned I = 0; I < cast<FixedVectorType>(Scale.getType())->getNumElements(); ++I)
    Result = B.CreateInsertElement(
        Result, createScaleLike(B, Scale, B.CreateExtractElement(Scale.getOperand(0), I)), I);
  Scale.replaceAllUsesWith(Result);
  Scale.eraseFromParent();
}

/// Vector code often moves numbers as pairs of narrower lanes, which must not be split up.
static void widenLanes(ShuffleVectorInst &Shuffle) {
  for (Value *V : Shuffle.operand_values()) {
    while (isa<BitCastInst>(V))
      V = cast<BitCastInst>(V)->getOperand(0);
    const unsigned Scale = V->getType()->getScalarSizeInBits() /
                           std::max(Shuffle.getType()->getScalarSizeInBits(), 1U);
    SmallVector<int> Mask;
    if (Scale < 2 || !V->getType()->isVectorTy() ||
        !widenShuffleMaskElts(Scale, Shuffle.getShuffleMask(), Mask))
      continue;
    IRBuilder<> B(&Shuffle);
    Value *First = B.CreateBitCast(Shuffle.getOperand(0), V->getType());
    Value *Wide =
        B.CreateShuffleVector(First, B.CreateBitCast(Shuffle.getOperand(1), V->getType()), Mask);
    Shuffle.replaceAllUsesWith(B.CreateBitCast(Wide, Shuffle.getType()));
    Shuffle.eraseFromParent();
    return;
  }
}

/// Two casts in a row would be split up by the lanes between them.
static void skipCast(BitCastInst &Cast) {
  while (auto *Inner = dyn_cast<BitCastInst>(Cast.getOperand(0)))
    Cast.setOperand(0, Inner->getOperand(0));
  if (Cast.getSrcTy() == Cast.getDestTy()) {
    Cast.replaceAllUsesWith(Cast.getOperand(0));
    Cast.eraseFromParent();
  }
}

/// LLVM's scalariser would take a vector apart right after its invoke, at the end of the block.
static void hideResult(InvokeInst &Invoke) {
  if (!Invoke.getType()->isVectorTy())
    return;
  IRBuilder<> B(
      SplitBlockPredecessors(Invoke.getNormalDest(), Invoke.getParent(), "")->getTerminator());
  Instruction *Hidden = createPure(B, "hidden", Invoke.getType(), &Invoke);
  Invoke.replaceUsesWithIf(Hidden, [&](const Use &U) { return U.getUser() != Hidden; });
}

void simplify(Function &F) {
  raisePtx(F);
  raiseAssembly(F);
  if (!isDevice(*F.getParent()))
    keepUnionsWhole(F);
  normaliseCudaCalls(F);
  for (BasicBlock &BB : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator()); Invoke && cannotThrow(*Invoke))
      changeToCall(Invoke);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    // The reverse sweep reads variables after their scope has ended.
    if (I.isLifetimeStartOrEnd()) {
      I.eraseFromParent();
    } else if (isScale(I) && I.getType()->isVectorTy()) {
      splitScale(I);
    } else if (isSharedAccess(I) && isa<AllocaInst>(getUnderlyingObject(I.getOperand(0)))) {
      makePlain(I);
    } else if (auto *Bytes = dyn_cast<MemIntrinsic>(&I)) {
      keepMembersApart(*Bytes);
    } else {
      hideTies(I);
      if (auto *Call = dyn_cast<CallInst>(&I))
        simplifyMaths(*Call);
    }
  }
  runPasses(F, "lower-expect,expand-reductions,scalarize-masked-mem-intrin,sroa,early-cse,"
               "simplifycfg");
}

void finishSimplifying(Function &F) {
  raiseAtomicLoops(F);
  // A load that leaves its loop loses its line, which the remarks on its gradient need.
  SmallVector<std::pair<WeakVH, DebugLoc>> Loads;
  for (Instruction &I : make_filter_range(instructions(F), IsaPred<LoadInst>))
    Loads.emplace_back(&I, I.getDebugLoc());
  runPasses(F, "lower-constant-intrinsics,loop-mssa(loop-rotate,licm<no-allowspeculation>)");
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Bytes = dyn_cast<MemIntrinsic>(&I))
      keepMembersApart(*Bytes);
    else if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I))
      widenLanes(*Shuffle);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Cast = dyn_cast<BitCastInst>(&I))
      skipCast(*Cast);
  if (isDevice(*F.getParent()))
    unrollShortLoops(F);
  for (BasicBlock &BB : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator()))
      hideResult(*Invoke);
  // Unrolling a short loop lets the small arrays that it indexes become values.
  runPasses(F, "loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,sroa,"
               "scalarizer,early-cse<memssa>,simplifycfg,loop-mssa(licm),early-cse,adce");
  for (auto &[Load, Line] : Loads)
    if (Load && !cast<Instruction>(Load)->getDebugLoc())
      cast<Instruction>(Load)->setDebugLoc(Line);
  raiseShuffles(F);
  releaseUnions(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (isOperation(I, "hidden")) {
      I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
      // __ldg names the space of its operand, which need not be that of the operand's shadow.
      if (auto *Cast = dyn_cast<AddrSpaceCastInst>(I.getOperand(0));
          Cast && !Cast->getSrcAddressSpace())
        Load->setOperand(0, Cast->getOperand(0));
    }
  }
  // Addresses within variables are computed like any others, so they get shadows too.
  SmallVector<Constant *> Variables;
  for (GlobalVariable &G : F.getParent()->globals())
    if (isDevice(*F.getParent()) ? G.getAddressSpace() : !G.isConstant())
      Variables.push_back(&G);
  convertUsersOfConstantsToInstructions(Variables, &F, false);
}

} // namespace adpass
