// InstCombine and GVN are left out on purpose. They turn floats into integers and variables into
// the constants that they equal, and clang's pipeline runs them on the derivative anyway.

#include "prepare/Simplify.h"

#include "prepare/Assembly.h"
#include "prepare/CudaCalls.h"
#include "prepare/Device.h"
#include "prepare/Loops.h"
#include "prepare/Maths.h"
#include "prepare/Unions.h"
#include "prepare/Vectors.h"
#include "ptx/Raise.h"
#include "requests/Signature.h"
#include "rules/Library.h"
#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

void copyByValParameters(Function &F) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &Arg : F.args())
    if (Type *Ty = Arg.getParamByValType()) {
      AllocaInst *Copy = createLocal(B, Ty);
      Copy->setAlignment(std::max(Copy->getAlign(), Arg.getParamAlign().valueOrOne()));
      Arg.replaceAllUsesWith(Copy);
      const Align Given = std::min(Arg.getParamAlign().valueOrOne(), alignmentInPrivate(0));
      B.CreateMemCpy(Copy, Copy->getAlign(), &Arg, Given, sizeOf(Ty, F.getDataLayout()));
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
  if (!Known || Known->Memory != Space::Plain)
    return findMathRule(Call) || (Known && Known->Does != Role::Inactive) ||
           (calleeOf(Call) && isStub(*calleeOf(Call)));
  return is_contained({Role::Free, Role::Destroy, Role::Query}, Known->Does) ||
         (Known->Does != Role::Inactive && Known->Does != Role::Throw && calleeOf(Call) &&
          !calleeOf(Call)->getName().starts_with("_Z") && !Known->isRegistered() &&
          Known->Does != Role::Text);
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

/// Runs a \p Pipeline that has LICM. That may swap two steps of an address, if the first has no
/// other use, and a struct would then seem to lie where it doesn't. So such a step is given a
/// second use.
static void runWithHoisting(Function &F, StringRef Pipeline) {
  static constexpr StringLiteral Pin = "adpass.pin";
  for (Instruction &I : make_filter_range(instructions(F), IsaPred<GetElementPtrInst>)) {
    auto *First = dyn_cast<GetElementPtrInst>(I.getOperand(0));
    if (!First || First->hasAllConstantIndices() ||
        (!HoistsMemberOffsets && cast<GetElementPtrInst>(I).hasAllConstantIndices()))
      continue;
    Type *Element = First->getSourceElementType();
    while (Element->isArrayTy())
      Element = Element->getArrayElementType();
    if (Element->isStructTy())
      IRBuilder<>(&I)
          .CreateAlignmentAssumption(F.getDataLayout(), First, 1)
          ->setMetadata(Pin, MDNode::get(F.getContext(), {}));
  }
  runPasses(F, Pipeline);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (I.hasMetadata(Pin))
      I.eraseFromParent();
}

void finishSimplifying(Function &F) {
  raiseAtomicLoops(F);
  // A load that leaves its loop loses its line, which the remarks on its gradient need.
  SmallVector<std::pair<WeakVH, DebugLoc>> Loads;
  for (Instruction &I : make_filter_range(instructions(F), IsaPred<LoadInst>))
    Loads.emplace_back(&I, I.getDebugLoc());
  runWithHoisting(F, "lower-constant-intrinsics,loop-mssa(loop-rotate,licm<no-allowspeculation>)");
  for (Instruction &I : instructions(F))
    if (auto *Bytes = dyn_cast<MemIntrinsic>(&I))
      keepMembersApart(*Bytes);
  if (isDevice(*F.getParent()))
    unrollShortLoops(F);
  // Unrolling a short loop lets the small arrays that it indexes become values.
  runPasses(F, "loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,sroa");
  prepareToSplitVectors(F);
  runPasses(F, "scalarizer");
  foldCasts(F);
  runPasses(F, "early-cse<memssa>,simplifycfg");
  runWithHoisting(F, "loop-mssa(licm)");
  runPasses(F, "early-cse,adce");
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
