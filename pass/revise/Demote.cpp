// Each value gets a cell of memory. Loads, stores and moves become copies, and any other use reads
// the cell with the type that it wants:
//
//   %v = load i64, %p                    memcpy(%cell, %p, 8)
//   store i64 %v, %q               =>    memcpy(%q, %cell, 8)
//   %x = bitcast i64 %v to double        %x = load double, %cell
//
// A parameter or a result passes through a variable of the thread.

#include "prepare/Unions.h"
#include "revise/Revise.h"
#include "support/Operations.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

/// Marks a load from a cell, which has the type that it says.
static constexpr StringLiteral Reload = "adpass.reload";

/// Whether the bytes of \p V are nothing but other values' bytes, and zeros.
static bool canDemote(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I)
    return isa<Argument>(V);
  return !isa<SExtInst, AtomicRMWInst, AtomicCmpXchgInst>(I) && !I->isBitwiseLogicOp() &&
         I->getOpcode() != Instruction::AShr && !I->isAtomic() && !I->isVolatile() &&
         !I->hasMetadata(Reload);
}

/// Whether \p Pointer may lead to a union, or to what SROA has left of one.
static bool leadsToUnion(const Value &Pointer, const Activity &Active) {
  return any_of(Active.Pointers.targets(&Pointer), [&](const Place &P) {
    const auto *Local = dyn_cast_or_null<AllocaInst>(P.Obj->Origin);
    return Active.Contents.hasUnion(*P.Obj) ||
           (Local && Local->getAllocatedType()->isSingleValueType() && !Local->isArrayAllocation());
  });
}

/// The values that may hold active numbers and something else in turn, and all that are moved to or
/// from them.
static DenseSet<const Value *> findMixed(const Activity &Active) {
  EquivalenceClasses<const Value *> Groups;
  for (const Transfer &T : Active.Pointers.transfers())
    if (const Layout &L = Active.Contents.of(T);
        !T.To.InMemory && canDemote(*T.To.V) && !(T.From.InMemory && L.Cuts && !L.Conflict) &&
        (!isa<CallBase>(T.To.V) || isa<ReturnInst>(T.From.V)))
      Groups.insert(T.To.V);
  auto IsGrouped = [&](const Value *V) { return Groups.findLeader(V) != Groups.member_end(); };
  for (const Transfer &T : Active.Pointers.transfers())
    if (!T.To.InMemory && !T.From.InMemory && IsGrouped(T.To.V) && IsGrouped(T.From.V))
      Groups.unionSets(T.To.V, T.From.V);
  auto Matters = [&](const Side &S) {
    return any_of(Active.Pointers.places(S), [&](const Place &P) {
      return Active.is(*P.Obj, Activity::Active) || Active.is(*P.Obj, Activity::Shadowed);
    });
  };
  // A constant float that passed for a pointer would be stored as its own shadow.
  DenseSet<const Value *> Stored, ToUnion, ToShadow, ToConflict, Mixed;
  for (const Transfer &T : Active.Pointers.transfers())
    if (T.To.InMemory && !T.From.InMemory && IsGrouped(T.From.V)) {
      Stored.insert(Groups.getLeaderValue(T.From.V));
      if (leadsToUnion(*T.To.V, Active))
        ToUnion.insert(Groups.getLeaderValue(T.From.V));
      if (Matters(T.To))
        ToShadow.insert(Groups.getLeaderValue(T.From.V));
      if (Matters(T.To) && Active.Contents.hasConflict(*T.To.V, T.Size))
        ToConflict.insert(Groups.getLeaderValue(T.From.V));
      if (Matters(T.From) && Active.Contents.of(T).Conflict)
        Mixed.insert(Groups.findLeader(T.From.V), Groups.member_end());
    }

  // The ABI moves a union with the type of one member, whichever it holds.
  auto HasFalseType = [&](const Transfer &T) {
    return T.From.InMemory && !T.At->getType()->isIntegerTy() &&
           (isCoercedLoad(*T.At) ||
            (ToUnion.contains(Groups.getLeaderValue(T.At)) && leadsToUnion(*T.From.V, Active))) &&
           (Active.Contents.hasConflict(*T.From.V, T.Size) ||
            (leadsToUnion(*T.From.V, Active) && ToConflict.contains(Groups.getLeaderValue(T.At))));
  };
  for (const Transfer &T : Active.Pointers.transfers())
    if (!T.To.InMemory && IsGrouped(T.To.V) && !Mixed.contains(T.To.V) &&
        (Matters(T.From) || ToShadow.contains(Groups.getLeaderValue(T.To.V))) &&
        (T.Size >= 8 || !T.From.InMemory || Stored.contains(Groups.getLeaderValue(T.To.V))) &&
        (Active.Contents.of(T).Conflict || HasFalseType(T)))
      Mixed.insert(Groups.findLeader(T.To.V), Groups.member_end());
  return Mixed;
}

namespace {
class Demoter {
public:
  Demoter(Module &M, DenseSet<const Value *> Mixed)
      : M(M), DL(M.getDataLayout()), Mixed(std::move(Mixed)), B(M.getContext()) {}
  void run(Function &F);

private:
  Type *bytesOf(Type *Ty) { return createUnion(M.getContext(), sizeOf(Ty, DL)); }
  Value *createCell(Type *Ty);
  Value *copy(Value *To, Value *From, Type *Ty);
  Value *channel(const Value &Of);
  Value *cellOf(Value *V);
  Value *fill(Instruction &I);
  void send(Use &U, Value *To);

  Module &M;
  const DataLayout &DL;
  const DenseSet<const Value *> Mixed;
  MapVector<Value *, Value *> Cells;
  DenseMap<const Value *, Value *> Channels;
  IRBuilder<> B;
};
} // namespace

Value *Demoter::createCell(Type *Ty) {
  AllocaInst *Cell = createLocal(B, bytesOf(Ty));
  Cell->setAlignment(DL.getPrefTypeAlign(Ty));
  return Cell;
}

Value *Demoter::copy(Value *To, Value *From, Type *Ty) {
  B.CreateMemCpy(To, {}, From, {}, sizeOf(Ty, DL));
  return To;
}

/// The memory through which a phi, a parameter or a function is given its value.
Value *Demoter::channel(const Value &Of) {
  Value *&Channel = Channels[&Of];
  Type *Ty = isa<Function>(Of) ? cast<Function>(Of).getReturnType() : Of.getType();
  if (!Channel)
    Channel = isa<PHINode>(Of) ? createCell(Ty) : createOwnVariable(M, bytesOf(Ty), "adpass_union");
  return Channel;
}

Value *Demoter::cellOf(Value *V) {
  if (Value *Known = Cells.lookup(V))
    return Known;
  Value *Cell = createCell(V->getType());
  B.CreateStore(V, Cell);
  return Cell;
}

Value *Demoter::fill(Instruction &I) {
  Type *Ty = I.getType();
  auto CopyOf = [&](Value *From) { return copy(createCell(Ty), From, Ty); };
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Value *Then = cellOf(Select->getTrueValue()), *Else = cellOf(Select->getFalseValue());
    return B.CreateSelect(Select->getCondition(), Then, Else);
  }
  if (isa<LoadInst, PHINode>(I))
    return CopyOf(isa<PHINode>(I) ? channel(I) : I.getOperand(0));
  const auto Moves = movesOf(I);
  if (!Moves)
    return CopyOf(channel(*calleeOf(cast<CallBase>(I))));
  if (Moves->size() == 1 && Moves->front().Size == sizeOf(Ty, DL))
    return byteOffset(B, cellOf(Moves->front().From), Moves->front().FromOffset);
  Value *Cell = createCell(Ty);
  B.CreateMemSet(Cell, B.getInt8(0), sizeOf(Ty, DL), {});
  for (const Move &Part : *Moves)
    if (Part.Size) {
      Value *From = byteOffset(B, cellOf(Part.From), Part.FromOffset);
      B.CreateMemCpy(byteOffset(B, Cell, Part.ToOffset), {}, From, {}, Part.Size);
    }
  return Cell;
}

void Demoter::send(Use &U, Value *To) {
  copy(To, cellOf(U), U->getType());
  U.set(Constant::getNullValue(U->getType()));
}

void Demoter::run(Function &F) {
  SmallVector<Instruction *> Old;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    append_range(Old, make_pointer_range(*BB));
  Cells.clear();
  SmallVector<std::pair<Value *, Value *>> Reloads;
  auto Define = [&](Value &V, Value *Cell) {
    Cells[&V] = Cell;
    LoadInst *Typed = B.CreateAlignedLoad(V.getType(), Cell, Align(1));
    Typed->setMetadata(Reload, MDNode::get(M.getContext(), {}));
    Reloads.emplace_back(&V, Typed);
  };
  B.SetInsertPoint(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &Arg : F.args())
    if (Mixed.contains(&Arg))
      Define(Arg, copy(createCell(Arg.getType()), channel(Arg), Arg.getType()));
  for (Instruction *I : Old)
    if (Mixed.contains(I) && !isa<ReturnInst>(I)) {
      B.SetInsertPoint(after(*I));
      B.SetCurrentDebugLocation(I->getDebugLoc());
      Define(*I, fill(*I));
    }

  for (Instruction *I : Old) {
    B.SetInsertPoint(I);
    auto *Call = dyn_cast<CallBase>(I);
    if (auto *Phi = dyn_cast<PHINode>(I); Phi && Mixed.contains(I)) {
      for (Use &U : Phi->incoming_values()) {
        B.SetInsertPoint(Phi->getIncomingBlock(U)->getTerminator());
        copy(channel(*Phi), cellOf(U), U->getType());
      }
    } else if (isa<ReturnInst>(I) && Mixed.contains(I)) {
      send(I->getOperandUse(0), channel(F));
    } else if (isa<StoreInst>(I) && Cells.contains(I->getOperand(0)) && canDemote(*I)) {
      send(I->getOperandUse(0), I->getOperand(1));
      I->eraseFromParent();
    } else if (Call && calleeOf(*Call)) {
      for (auto [Formal, Actual] : zip(calleeOf(*Call)->args(), Call->args()))
        if (Mixed.contains(&Formal))
          send(Actual, channel(Formal));
    }
  }
  for (auto [V, Reloaded] : Reloads)
    V->replaceAllUsesWith(Reloaded);
  for (Value *V : make_first_range(Reloads))
    if (auto *I = dyn_cast<Instruction>(V); I && isInstructionTriviallyDead(I))
      I->eraseFromParent();
  runPasses(F, "dce");
}

bool demoteMixedValues(Program &P, const Activity &Active) {
  Module &M = *P.Root.F->getParent();
  const DenseSet<const Value *> Mixed = isDevice(M) ? DenseSet<const Value *>() : findMixed(Active);
  Demoter ToMemory(M, Mixed);
  for (Function *F : Mixed.empty() ? ArrayRef<Function *>() : P.Functions)
    ToMemory.run(*F);
  return !Mixed.empty();
}

} // namespace adpass
