#include "storage/Checkpoints.h"

#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace adpass {

/// A loop gets as many slots as fit in StackBytes, within these limits.
static constexpr uint64_t StackBytes = 2048, MinSlots = 8, MaxSlots = 64;
static constexpr uint64_t MaxStateBytes = 1024;

/// Integers that cover \p Array, padding and all.
static Type *rawType(const AllocaInst &Array) {
  const uint64_t Size = *Array.getAllocationSize(Array.getDataLayout());
  const uint64_t Word = commonAlignment(std::min(Array.getAlign(), Align(8)), Size).value();
  return ArrayType::get(IntegerType::get(Array.getContext(), 8 * Word), Size / Word);
}

/// The phis, then the arrays, then the trip number.
static StructType *slotType(const Slice &Body) {
  auto Fields = map_to_vector(Body.Phis, [](const PHINode *Phi) { return Phi->getType(); });
  for (const AllocaInst *Array : Body.Arrays)
    Fields.push_back(rawType(*Array));
  Fields.push_back(Body.L.Counter->getType());
  return StructType::get(Body.L.Counter->getContext(), Fields);
}

bool canCheckpoint(const Slice &Body) {
  return sizeOf(slotType(Body), Body.L.Header->getDataLayout()) <= MaxStateBytes;
}

namespace {
class Stack {
public:
  Stack(const Slice &Body, IRBuilderBase &B) : Body(Body), B(B), Ty(slotType(Body)) {
    Slots = std::clamp(StackBytes / sizeOf(Ty, Body.L.Header->getDataLayout()), MinSlots, MaxSlots);
    if (const auto *Last = dyn_cast<ConstantInt>(Body.L.Last))
      Slots = std::min(Slots, Last->getLimitedValue(MaxSlots) + 1);
    Memory = createLocal(B, ArrayType::get(Ty, Slots), "checkpoints");
  }

  /// Completes \p State, which has the values of the phis, into the fields of a slot.
  void capture(SmallVectorImpl<Value *> &State, Value *Trip) {
    for (AllocaInst *Array : Body.Arrays)
      State.push_back(B.CreateAlignedLoad(rawType(*Array), Array, Array->getAlign()));
    State.push_back(Trip);
  }

  void write(Value *Slot, ArrayRef<Value *> Fields) {
    for (auto [I, Field] : enumerate(Fields))
      B.CreateStore(Field, address(Slot, I));
  }

  /// Restores the arrays, and returns the values of the phis and then the trip number.
  SmallVector<Value *> read(Value *Slot) {
    SmallVector<Value *> State;
    for (auto [I, Field] : enumerate(Ty->elements()))
      State.push_back(B.CreateLoad(Field, address(Slot, I)));
    Value **Raw = State.begin() + Body.Phis.size();
    for (auto [I, Array] : enumerate(Body.Arrays))
      B.CreateAlignedStore(Raw[I], Array, Array->getAlign());
    State.erase(Raw, Raw + Body.Arrays.size());
    return State;
  }

  uint64_t Slots;

private:
  Value *address(Value *Slot, unsigned Field) {
    return B.CreateInBoundsGEP(Ty, Memory, {Slot, B.getInt32(Field)});
  }

  const Slice &Body;
  IRBuilderBase &B;
  StructType *Ty;
  Value *Memory;
};
} // namespace

/// Runs the loop from \p State, which ends with its trip number, up to trip \p Target.
static SmallVector<Value *> advance(const Slice &Body, IRBuilderBase &B, ArrayRef<Value *> State,
                                    Value *Target) {
  BasicBlock *Before = B.GetInsertBlock();
  auto *Start = BasicBlock::Create(B.getContext(), "advance", Before->getParent());
  B.CreateBr(Start);
  B.SetInsertPoint(Start);
  SmallVector<Value *> Current;
  for (Value *V : State) {
    PHINode *Phi = B.CreatePHI(V->getType(), 2);
    Phi->addIncoming(V, Before);
    Current.push_back(Phi);
  }
  ValueToValueMapTy Map;
  Body.emit(B, Current.back(), Current, Map);

  SmallVector<Value *> Next;
  for (PHINode *Phi : Body.Phis) {
    Value *Carried = Phi->getIncomingValueForBlock(Body.L.Latch);
    Next.push_back(Map.count(Carried) ? &*Map[Carried] : Carried);
  }
  Next.push_back(B.CreateAdd(Current.back(), B.getInt64(1), "", true, true));
  for (auto [Phi, V] : zip(Current, Next))
    cast<PHINode>(Phi)->addIncoming(V, B.GetInsertBlock());
  auto *Done = BasicBlock::Create(B.getContext(), "advanced", Before->getParent());
  B.CreateCondBr(B.CreateICmpEQ(Next.pop_back_val(), Target), Done, Start);
  B.SetInsertPoint(Done);
  return Next;
}

SmallVector<Value *> recoverState(const Slice &Body, IRBuilderBase &B) {
  if (Body.Phis.empty() && Body.Arrays.empty())
    return {};
  const LoopPair &L = Body.L;
  Stack Saved(Body, B);
  Value *TopVariable = createLocal(B, B.getInt32Ty(), "top");
  {
    const IRBuilderBase::InsertPointGuard Guard(B);
    B.SetInsertPoint(L.Preheader->getTerminator());
    auto First = map_to_vector(
        Body.Phis, [&](PHINode *Phi) { return Phi->getIncomingValueForBlock(L.Preheader); });
    Saved.capture(First, B.getInt64(0));
    B.SetInsertPoint(L.Enter->getTerminator());
    Saved.write(B.getInt32(0), First);
    B.CreateStore(B.getInt32(0), TopVariable);
  }

  Function *F = B.GetInsertBlock()->getParent();
  auto *Seek = BasicBlock::Create(B.getContext(), "seek", F);
  auto *Short = BasicBlock::Create(B.getContext(), "short", F);
  auto *Found = BasicBlock::Create(B.getContext(), "found", F);
  B.CreateBr(Seek);
  B.SetInsertPoint(Seek);
  Value *Top = B.CreateLoad(B.getInt32Ty(), TopVariable);
  SmallVector<Value *> State = Saved.read(Top);
  Value *Trip = State.back();
  B.CreateCondBr(B.CreateICmpEQ(Trip, L.ReverseCounter), Found, Short);

  B.SetInsertPoint(Short);
  Value *Distance = B.CreateSub(L.ReverseCounter, Trip);
  Value *Free = B.CreateSub(B.getInt32(Saved.Slots - 1), Top);
  CallInst *Stride = callRuntime(B, "checkpoint_stride", {Distance, Free}, B.getInt64Ty());
  Stride->setDoesNotAccessMemory();
  Value *Target = B.CreateAdd(Trip, Stride);
  SmallVector<Value *> Later = advance(Body, B, State, Target);
  Saved.capture(Later, Target);
  Value *Above = B.CreateAdd(Top, B.getInt32(1));
  Saved.write(Above, Later);
  B.CreateStore(Above, TopVariable);
  B.CreateBr(Seek);

  B.SetInsertPoint(Found);
  B.CreateStore(B.CreateSub(Top, B.getInt32(1)), TopVariable);
  State.pop_back();
  return State;
}

} // namespace adpass
