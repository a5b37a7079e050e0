#include "linearise/Lineariser.h"

#include "support/Operations.h"
#include "support/Teams.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

SmallVector<std::pair<Instruction *, Step>, 0> LinearFunction::orderedSteps() const {
  SmallVector<std::pair<Instruction *, Step>, 0> Ordered;
  for (Instruction &I : instructions(F))
    if (auto Found = Steps.find(&I); Found != Steps.end())
      Ordered.emplace_back(&I, Found->second);
  return Ordered;
}

Lineariser::Lineariser(Function &F, FunctionMap &Functions, const Activity &Active,
                       Diagnostics &Diags, bool Catches)
    : F(F), Functions(Functions), Out(Functions.find(&F)->second), Active(Active), Diags(Diags),
      DL(F.getDataLayout()), Returning(returningBlocks(F)), Catches(Catches),
      B(F.getContext(), ConstantFolder(),
        IRBuilderCallbackInserter([this](Instruction *I) { Added.insert(I); })) {}

/// Pointers in all address spaces share a slot.
static Type *slotType(Type *Ty) {
  return Ty->isPointerTy() ? PointerType::get(Ty->getContext(), 0) : Ty;
}

Value *Lineariser::derivative(Value *V, Leaf Slot) const {
  return Derivatives.lookup({V, Slot.Offset, slotType(Slot.Ty)});
}

void Lineariser::define(Value &V, Leaf Slot, Value *Derivative) {
  if (Derivative && Slot.Ty->isPointerTy())
    Derivative = B.CreateAddrSpaceCast(Derivative, Slot.Ty);
  Derivatives[{&V, Slot.Offset, slotType(Slot.Ty)}] = Derivative;
}

Value *Lineariser::materialise(Value *Derivative, Value *V, Leaf Slot) {
  if (!Slot.Ty->isPointerTy())
    return Derivative ? Derivative : ConstantFP::getZero(Slot.Ty);
  if (Derivative)
    return B.CreateAddrSpaceCast(Derivative, Slot.Ty);
  if (!V->getType()->isPointerTy()) {
    Value *Spill = createTemporary(V->getType());
    B.CreateStore(V, Spill);
    V = B.CreateAlignedLoad(Slot.Ty, byteOffset(B, Spill, Slot.Offset), Align(1));
  }
  V = B.CreateAddrSpaceCast(V, Slot.Ty);
  return isa<ConstantData>(V) ? V : createPure(B, "own", Slot.Ty, V);
}

AllocaInst *Lineariser::createTemporary(Type *Ty) {
  AllocaInst *Local = createLocal(B, Ty);
  Added.insert(Local);
  return Local;
}

Value *Lineariser::step(Value *V, const Step &S) {
  if (auto *I = dyn_cast<Instruction>(V))
    Out.Steps[I] = S;
  return V;
}

Value *Lineariser::lost(Instruction &At, Leaf Slot, const Twine &Why, Value *Instead,
                        DiagnosticSeverity Severity) {
  Instruction *Marker =
      createPure(B, "lost", Slot.Ty, Instead ? Instead : Constant::getNullValue(Slot.Ty));
  Losses.push_back({Marker, &At, Why.str(), Severity});
  return Marker;
}

void Lineariser::loseAll(Instruction &I, const Twine &Why) {
  for (const Leaf &Slot : Active.slotsOf(I))
    define(I, Slot, lost(I, Slot, Why));
}

/// Keeps only what leads to a store, a call or the return, and reports the losses among that.
void Lineariser::removeDeadSteps() {
  SmallPtrSet<Instruction *, 32> Live;
  SmallVector<Instruction *> Pending;
  for (Instruction *I : Added)
    if (I->mayHaveSideEffects() || I->isTerminator())
      Pending.push_back(I);
  while (!Pending.empty())
    if (Instruction *I = Pending.pop_back_val(); Live.insert(I).second)
      for (Value *Operand : I->operand_values())
        if (auto *Def = dyn_cast<Instruction>(Operand); Def && Added.contains(Def))
          Pending.push_back(Def);
  // A primal result that was unpacked from a linear call has no users yet.
  for (auto [Old, New] : Replacements)
    if (auto *I = dyn_cast_or_null<Instruction>(New))
      Live.insert(I);

  for (const Loss &L : Losses) {
    if (Live.erase(L.Marker))
      Diags.report(L.At, L.Why, L.Severity);
    L.Marker->replaceAllUsesWith(L.Marker->getOperand(0));
  }
  SmallVector<Instruction *> Dead;
  for (Instruction *I : Added)
    if (Live.contains(I))
      Out.Added.insert(I);
    else
      Dead.emplace_back(I)->dropAllReferences();
  for (Instruction *I : Dead) {
    Out.Steps.erase(I);
    I->eraseFromParent();
  }
}

void Lineariser::run(const Program &P) {
  Argument *Next = Out.F->arg_begin() + Out.NumPrimal;
  for (Argument &Arg : F.args())
    for (const Leaf &Slot : Active.slotsOf(Arg))
      define(Arg, Slot, Next++);

  SmallVector<Instruction *> Primal;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    append_range(Primal, make_pointer_range(*BB));
  defineGlobals(P);
  // A launch starts with fresh shadows.
  if (&F == P.Root.F && (!P.Shadows.empty() || P.Overlay) && !P.Root.IsKernel)
    checkVariables(P, Primal);
  for (Instruction *I : Primal) {
    if (I->isTerminator() && !isa<InvokeInst, ReturnInst>(I))
      continue;
    B.SetInsertPoint(isa<ReturnInst>(I) ? I->getIterator() : after(*I));
    B.SetCurrentDebugLocation(I->getDebugLoc());
    checkLinearity(*I);
    visit(*I);
  }
  for (Instruction *I : Primal)
    if (auto *Phi = dyn_cast<PHINode>(I))
      completePhi(*Phi);
  removeDeadSteps();
}

void Lineariser::finish() {
  for (auto [Old, New] : Replacements) {
    if (!Old->use_empty())
      Old->replaceAllUsesWith(New);
    Old->eraseFromParent();
  }
  moveBody(F, *Out.F);
}

/// Whether \p F itself handles a derivative, or orders work that does.
static bool needsSteps(Function &F, const Activity &Active) {
  auto HasSlots = [&](const Value &V) {
    return Active.is(V, Activity::Active) || Active.is(V, Activity::Shadowed) ||
           Active.is(V, Activity::Scrambled) || Active.is(V, Activity::Obscured);
  };
  auto IsUsed = [&](const Argument &Arg) { return !Arg.use_empty() && HasSlots(Arg); };
  return any_of(F.args(), IsUsed) || any_of(instructions(F), [&](const Instruction &I) {
           const LibraryCall *Known = findLibraryCall(I);
           const auto *Call = dyn_cast<CallBase>(&I);
           return HasSlots(I) ||
                  any_of(I.operands(),
                         [&](const Value *V) { return isa<Constant>(V) && HasSlots(*V); }) ||
                  (Call && classify(*Call) == CallKind::Opaque &&
                   ((Active.visibleGlobal() && !isDetached(I)) || maySynchronise(*Call))) ||
                  (Known && (Known->ordersThreads() || Known->isMessage() ||
                             is_contained({Role::Refused, Role::Destroy}, Known->Does) ||
                             (Known->Memory != Space::Plain && Known->Does != Role::Inactive)));
         });
}

static bool ordersTeam(const Instruction &I) {
  const LibraryCall *Known = findLibraryCall(I);
  return Known && (Known->Does == Role::Meeting || Known->isLock());
}

static LinearFunction declareLinear(Function &F, const Program &P, const Activity &Active) {
  SmallVector<Type *> Extra, Results{F.getReturnType()};
  for (const Argument &Arg : F.args())
    for (const Leaf &Slot : Active.slotsOf(Arg))
      Extra.push_back(Slot.Ty);
  // The threads of a team share their master's overlay.
  if (isTeam(&F) && P.Overlay)
    Extra.push_back(P.Overlay->getValueType());
  if (const ReturnInst *Return = returnOf(F))
    for (const Leaf &Slot : Active.slotsOf(*Return))
      Results.push_back(Slot.Ty);
  Type *Result = Results.size() > 1 ? StructType::get(F.getContext(), Results) : Results[0];
  return {extendSignature(F, Result, Extra, F.getName() + ".linear"),
          static_cast<unsigned>(F.arg_size()), Results.size() > 1};
}

SmallVector<LinearFunction, 0> linearise(Program &P, const Activity &Active, Diagnostics &Diags) {
  SetVector<Function *> Needed;
  for (Function *F : P.Functions)
    if (F == P.Root.F || needsSteps(*F, Active))
      Needed.insert(F);
  for (unsigned I = 0; I < Needed.size(); ++I) {
    for (User *Caller : Needed[I]->users())
      Needed.insert(cast<Instruction>(Caller)->getFunction());
    if (isTeam(Needed[I]))
      for (Function *F : calledBySameThread(*Needed[I], P.Functions))
        if (any_of(instructions(F), ordersTeam))
          Needed.insert(F);
  }

  createGlobalShadows(P, Active);
  Lineariser::FunctionMap Functions;
  for (Function *F : Needed)
    Functions.insert({F, declareLinear(*F, P, Active)});
  const bool Catches = any_of(P.Functions, [](Function *F) {
    return any_of(returningBlocks(*F), [](const BasicBlock *BB) { return BB->isLandingPad(); });
  });
  std::deque<Lineariser> Visitors;
  for (Function *F : Needed)
    Visitors.emplace_back(*F, Functions, Active, Diags, Catches).run(P);
  for (Lineariser &Visitor : Visitors)
    Visitor.finish();

  for (Function *&F : P.Functions)
    if (Needed.contains(F))
      F = Functions.find(F)->second.F;
  P.Root.F = P.Functions.front();
  eraseFunctions(Needed.getArrayRef());
  SmallVector<LinearFunction, 0> Result;
  for (LinearFunction &L : make_second_range(Functions))
    Result.push_back(std::move(L));
  return Result;
}

} // namespace adpass
