#include "lower/Determinism.h"

#include "analyse/Agreement.h"
#include "lower/Additions.h"
#include "requests/Kernels.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

using namespace runtime;

static constexpr StringLiteral Untallied = "adpass.untallied";

static bool isPrimalAddition(const Instruction &I) {
  const auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  return Atomic && Atomic->getOperation() == AtomicRMWInst::FAdd && I.use_empty() &&
         !isSharedAccess(I) && scalarKind(I.getType());
}

void adoptPrimalAdditions(Module &M) {
  for (Function &Kernel : M)
    if (variantOf(Kernel) == Forward)
      for (Instruction *I : findReachable(Kernel, isPrimalAddition))
        cast<AtomicRMWInst>(I)->setSyncScopeID(shadowScope(M.getContext()));
}

/// Threads that differ only along a dimension which the kernel never asks about do the same work,
/// so it doesn't matter which of them comes first.
static void prove(Function &Kernel, DenseMap<Instruction *, Sharers> &Proofs) {
  const bool Flat = none_of(reachableFrom(Kernel), [](GlobalValue *Used) {
    return isa<Function>(Used) && usesRows(cast<Function>(*Used));
  });
  SmallVector<std::pair<Instruction *, OwnElement>, 0> Own;
  for (Instruction *I : findReachable(Kernel, isAddition)) {
    const Value &Address = *Guarded(I->getOperand(0)).Address;
    const auto Element = Flat ? OwnElement::of(Address, I->getDataLayout()) : std::nullopt;
    if (Element)
      Own.emplace_back(I, *Element);
    else
      Proofs[I] = isCommon(Address) ? Sharers::All : Sharers::Unknown;
  }
  for (const auto &One : Own)
    if (any_of(Own, [&](const auto &Other) { return One.second.mayMeet(Other.second); }))
      Proofs[One.first] = Sharers::Unknown;
    else
      Proofs.try_emplace(One.first, Sharers::One);
}

/// Makes the shared \p Access use \p Sum too, which may be null at run time.
static void useTally(Instruction &Access, Value *Sum, Remarks &Said) {
  IRBuilder<> B(&Access);
  Type *Ty = Access.getType();
  if (isAddition(Access)) {
    tellHow(Said, Access, "added to a tally");
    callTyped(B, "tally", Ty,
              {Sum, Access.getOperand(0), Access.getOperand(1),
               B.getInt32(to_underlying(spreadOf(Access)))});
    Access.eraseFromParent();
    return;
  }
  B.SetInsertPoint(after(Access));
  addToResult(B, Access, callTyped(B, "read_tally", Ty, {Sum, B.getInt32(isTake(Access))}, true));
}

/// The tallies are a shadow variable themselves, and so are cleared and placed as any other is.
static void tallyVariable(GlobalVariable &Shadow, Remarks &Said) {
  const auto Found = Shadow.isDeclaration() ? std::nullopt : accessesByName(Shadow);
  if (!Found || !all_equal(map_range(*Found, [](Instruction *I) { return I->getType(); })))
    return Shadow.setMetadata(Untallied, MDNode::get(Shadow.getContext(), {}));
  const ArrayRef<Instruction *> Accesses = *Found;
  if (none_of(Accesses, [](Instruction *I) { return isAddition(*I); }))
    return;
  IRBuilder<> B(Shadow.getContext());
  const uint64_t Size = sizeOf(Accesses.front()->getType(), Shadow.getDataLayout());
  Type *One = ArrayType::get(B.getInt64Ty(), sizeof(Tally) / 8);
  GlobalVariable *Tallies = createSharedVariable(
      *Shadow.getParent(), ArrayType::get(One, sharedBytes(Shadow) / Size), "adpass_tallies");
  Tallies->copyMetadata(&Shadow, 0);
  for (Instruction *Access : Accesses) {
    B.SetInsertPoint(Access);
    Value *Index =
        B.CreatePtrDiff(Access->getType(), generic(B, Access->getOperand(0)), generic(B, &Shadow));
    useTally(*Access, B.CreateGEP(One, generic(B, Tallies), Index), Said);
  }
}

void tallySharedVariables(Module &M, Remarks &Said) {
  for (GlobalVariable *G : to_vector(make_pointer_range(M.globals())))
    if (isShadowVariable(*G) && isBlockShared(*G))
      tallyVariable(*G, Said);
}

void proveSharers(Module &M) {
  DenseMap<Instruction *, Sharers> Proofs;
  for (Function &Kernel : make_filter_range(M, isKernel))
    prove(Kernel, Proofs);
  for (auto [I, Proof] : Proofs)
    Addressing{spreadOf(*I), Proof}.attachTo(*I);
}

void noteTallied(Function &Variant, Type *Ty, unsigned Shift) {
  const uint64_t Known = Variant.getFnAttributeAsParsedInteger(TalliedTypes);
  Variant.addFnAttr(TalliedTypes,
                    std::to_string(Known | 1 << (scalarKind(Ty).value_or(0) + Shift)));
}

static bool mayLeadTo(const Value *Pointer, function_ref<bool(const Value *)> Wanted) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, 0);
  return any_of(Objects, Wanted);
}

/// Whether \p I copies or clears shadows in bulk, other than the thread's own.
static bool movesShadows(const Instruction &I) {
  return (isRuntimeCall(I, "copy_") || isRuntimeCall(I, "zero_") || isa<MemSetInst>(I)) &&
         any_of(cast<CallBase>(I).args(), [](const Value *Arg) {
           return Arg->getType()->isPointerTy() && mayLeadTo(Arg, [](const Value *Obj) {
                    return isInBlock(*Obj) ||
                           (!isa<AllocaInst, GlobalVariable>(Obj) && !isRuntimeCall(*Obj, "tape_"));
                  });
         });
}

static bool isUnordered(const Instruction &I) {
  return isAddition(I) && Addressing::of(I).Proof != Sharers::One;
}

/// The host knows the buffers that a launch is given, but not that of its by-value gradients.
static bool suitsLedger(const Instruction &I) {
  return isSharedAccess(I) && !mayLeadTo(I.getOperand(0), [](const Value *Obj) {
           const auto *Arg = dyn_cast<Argument>(Obj);
           return isInBlock(*Obj) || (Arg && Arg->getParent()->getAttributes().hasParamAttr(
                                                 Arg->getArgNo(), ByValueGradient));
         });
}

static void useLedger(ThreadBlock &Threads, Remarks &Said) {
  Function *Kernel = &Threads.Kernel;
  const SmallVector<Instruction *> Accesses = findReachable(*Kernel, suitsLedger);
  // Elements that are a thread's own in each array may be shared if the arrays overlap.
  SmallPtrSet<const Value *, 4> Arrays;
  for (const Instruction *I : Accesses)
    if (isAddition(*I))
      Arrays.insert(getUnderlyingObject(I->getOperand(0), 0));
  auto IsTallied = [&](Instruction *I) { return isUnordered(*I) || Arrays.size() > 1; };
  if (none_of(Accesses, IsTallied))
    return;
  Value *Variable = Threads.allocate(8, "adpass_ledger", false);
  IRBuilder<> B(Threads.start());
  callRuntime(B, "block_publish", {Variable, Kernel->getArg(Kernel->arg_size() - 1)});
  for (Instruction *I : Accesses) {
    if (isAddition(*I) && !IsTallied(I))
      continue;
    if (isAddition(*I))
      noteTallied(*Kernel, I->getType(), isUnordered(*I) ? 0 : IfOverlapping);
    B.SetInsertPoint(I);
    Value *Ledger = B.CreateLoad(B.getPtrTy(), Variable);
    Value *Address = generic(B, I->getOperand(0));
    Value *Kind = B.getInt64(scalarKind(I->getType()).value_or(0));
    useTally(*I, callRuntime(B, "shadow_find", {Ledger, Address, Kind}, B.getPtrTy()), Said);
  }
}

static void warnOfTheRest(Function &Kernel, Remarks &Said) {
  const std::optional<Variant> V = variantOf(Kernel);
  const std::string Start = "results may differ from run to run: in " +
                            quote(Kernel.getName().drop_back(V ? variantName("", *V).size() : 0));
  auto AddsInBlock = [](const Instruction &I) {
    return isPrimalAddition(I) && isInBlock(*I.getOperand(0));
  };
  for (const Instruction *I : findReachable(Kernel, V == Forward ? isUnordered : +AddsInBlock))
    Said.warn(*I, Start + ", threads add numbers atomically, and a gradient may depend on the sum; "
                          "sum in a fixed order, or into one number of global memory");
  if (V == Forward)
    return;
  // The ledger is asked for any address that isn't plainly in shared memory.
  auto Escapes = [](const Value *Operand) {
    const GlobalVariable *G =
        Operand->getType()->isPointerTy() ? blockVariableOf(*Operand) : nullptr;
    return G && G->hasMetadata(Untallied);
  };
  const auto Escaped = findReachable(
      Kernel, [&](Instruction &I) { return V && any_of(I.operand_values(), Escapes); });
  if (!Escaped.empty())
    Said.warn(*Escaped.front(),
              Start + ", threads may add to the gradient of this shared memory in any order; make "
                      "it a static array, and name it wherever it is accessed");
  for (const Instruction *I : findReachable(Kernel, [&](Instruction &I) {
         return (isUnordered(I) && !(V && isInBlock(*I.getOperand(0)))) ||
                (isRuntimeCall(I, "copy_adjoint") && movesShadows(I));
       }))
    Said.warn(*I, Start + ", threads may add to one element of this gradient in any order; " +
                      (V ? "read it by plain loads, and make no request in the kernel"
                         : "mark the kernel and differentiate its launch from the host"));
}

void finishDeterministic(Module &M, const SmallPtrSetImpl<Function *> &Mixed, ThreadBlocks &Kernels,
                         Remarks &Said) {
  // With no kernel here, the requests are made for those of other files.
  const bool IsLibrary = none_of(M, isKernel);
  for (Function &Kernel : M) {
    if (!isKernel(Kernel) && !(IsLibrary && Kernel.hasExternalLinkage()))
      continue;
    const std::optional<Variant> V = variantOf(Kernel);
    if ((V == Reverse || V == ReverseApart) && !Mixed.contains(&Kernel) &&
        findReachable(Kernel, movesShadows).empty())
      useLedger(Kernels.of(Kernel), Said);
    // The host compile warns of this variant, if it is used.
    if (V != ForwardOverReverse)
      warnOfTheRest(Kernel, Said);
  }
}

} // namespace adpass
