// The rules for what threads do together: shuffles, atomics and locks.

#include "linearise/Lineariser.h"
#include "support/Operations.h"

namespace adpass {

void Lineariser::shuffle(CallBase &Call) {
  Value *Given = Call.getArgOperand(0);
  for (const Leaf &Slot : Active.slotsOf(Call)) {
    Value *Moved = createShuffleLike(B, Call, materialise(carried(Call, Given, Slot), Given, Slot));
    define(Call, Slot, Slot.Ty->isPointerTy() ? Moved : step(Moved, Step::Shuffle));
  }
}

void Lineariser::callInTeam(CallBase &Call, const LibraryCall &Known) {
  if (Known.isLock())
    step(&Call, Step::Order);
  else if (Known.isMessage() || (Known.Memory != Space::Plain && Known.Does != Role::Inactive))
    Diags.error(Call, Twine(Known.isMessage() ? "MPI" : "CUDA") +
                          " can't be differentiated inside an OpenMP parallel region; call it "
                          "between regions");
}

void Lineariser::checkAtomic(Instruction &Atomic) {
  const Transfer &T = Active.Pointers.transfers(Atomic).front();
  const Layout &L = Active.Contents.of(T);
  const bool OnFloats = L.hasFloats() || L.Cuts || L.Conflict;
  if ((OnFloats && Active.reaches(*T.To.V, Activity::Active)) || !Active.slotsOf(Atomic).empty() ||
      Active.is(*T.From.V, Activity::Shadowed) || Active.is(*T.From.V, Activity::Active) ||
      Active.is(*T.From.V, Activity::Scrambled))
    Diags.error(Atomic, "of the atomic operations on active data, only additions, exchanges, and "
                        "compare-and-swap loops that add or take a minimum or maximum can be "
                        "differentiated");
}

/// The derivative of a minimum or maximum is that of the number which wins.
void Lineariser::elect(AtomicRMWInst &Atomic, const Address &At, Value *Tangent) {
  auto Generic = [&](Value *P) { return B.CreateAddrSpaceCast(P, B.getPtrTy()); };
  Step S{Step::Elect};
  S.Contest = &Atomic;
  step(callRuntime(B, Tangent->getType()->isFloatTy() ? "elect_float" : "elect_double",
                   {Generic(At.at(B, 0, Scratch)), Tangent, Generic(Atomic.getPointerOperand()),
                    Atomic.getValOperand()}),
       S);
}

void Lineariser::visitAtomicRMWInst(AtomicRMWInst &Atomic) {
  Value *Pointer = Atomic.getPointerOperand(), *Operand = Atomic.getValOperand();
  const AtomicRMWInst::BinOp Op = Atomic.getOperation();
  const bool Adds = Op == AtomicRMWInst::FAdd || Op == AtomicRMWInst::FSub;
  const bool Swaps = Op == AtomicRMWInst::Xchg, Device = isDevice(*F.getParent());
  const Transfer &T = Active.Pointers.transfers(Atomic).front();
  const SmallVector<Leaf, 2> Slots = Active.Contents.of(T).scalars(T.Size, DL);
  if (Slots.empty() || (Swaps && Slots.size() > 1) || Slots[0].Ty->isPointerTy() ||
      !(Adds || Swaps || (isExtremum(Atomic) && Device && T.Size >= 4)))
    return checkAtomic(Atomic);
  if (isExtremum(Atomic))
    loseAll(Atomic, "the result of an atomic minimum or maximum has no derivative; read the memory "
                    "after a barrier");
  else if (!Atomic.use_empty())
    checkReadThrough(Atomic, *Pointer);
  if (!shadowOf(Pointer))
    return;

  const Address At = addressOf(Pointer);
  for (const Leaf &Slot : Slots) {
    Value *Zero = ConstantFP::getZero(Slot.Ty), *Given = carried(Atomic, Operand, Slot);
    if (!Given && Adds && Atomic.use_empty())
      continue;
    Value *Tangent = Given ? scale(Given, Op == AtomicRMWInst::FSub ? -1 : 1) : Zero;
    Tangent = unlessConstant(At, Tangent, Zero);
    if (isExtremum(Atomic))
      return elect(Atomic, At, Tangent);
    Value *Old = B.CreateAtomicRMW(Adds ? AtomicRMWInst::FAdd : Op, At.at(B, Slot.Offset, Scratch),
                                   Tangent, commonAlignment(Atomic.getAlign(), Slot.Offset),
                                   Device ? AtomicOrdering::Monotonic : Atomic.getOrdering(),
                                   Device ? shadowScope(F.getContext()) : Atomic.getSyncScopeID());
    step(Old, {Adds ? Step::Accumulate : Step::Exchange, At.Shared});
    Old = unlessConstant(At, Old, Zero);
    if (At.Shared && !isSharedAccess(Atomic))
      Old = lost(Atomic, Slot,
                 "the result of this atomic operation depends on the order of the threads, so its "
                 "derivative is right only if barriers order those that update one address",
                 Old, DS_Warning);
    define(Atomic, Slot, Old);
  }
}

} // namespace adpass
