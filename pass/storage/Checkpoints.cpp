#include "storage/Checkpoints.h"

#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace adpass {

/// A loop gets as many slots as fit in StackBytes, within these limits.
static constexpr uint64_t StackBytes = 2048, MinSlots = 8, MaxSlots = 64;
/// The same for the states of one stretch.
static constexpr uint64_t StretchBytes = 256, MaxStretch = 16;
static constexpr uint64_t MaxStateBytes = 1024;

/// Integers that cover \p Array, padding and all.
static Type *rawType(const AllocaInst &Array) {
  const uint64_t Size = *Array.getAllocationSize(Array.getDataLayout());
  const uint64_t Word = commonAlignment(std::min(Array.getAlign(), Align(8)), Size).value();
  return ArrayType::get(IntegerType::get(Array.getContext(), 8 * Word), Size / Word);
}

/// The phis, and then the arrays.
static StructType *stateType(const Slice &Body) {
  auto Fields = map_to_vector(Body.Phis, [](const PHINode *Phi) { return Phi->getType(); });
  for (const AllocaInst *Array : Body.Arrays)
    Fields.push_back(rawType(*Array));
  return StructType::get(Body.L.Counter->getContext(), Fields);
}

Schedule::Schedule(const Slice &Body)
    : StateBytes(sizeOf(stateType(Body), Body.L.Header->getDataLayout())) {
  const uint64_t Bytes = std::max<uint64_t>(StateBytes, 1);
  Stretch = std::clamp<uint64_t>(StretchBytes / Bytes, 1, MaxStretch);
  Slots = std::clamp(StackBytes / Bytes, MinSlots, MaxSlots);
  if (const auto *Last = dyn_cast<ConstantInt>(Body.L.Last))
    Slots = std::min(Slots, Last->getLimitedValue(MaxSlots * MaxStretch) / Stretch + 1);
}

bool Schedule::fits() const { return StateBytes <= MaxStateBytes; }

namespace {
/// Room in local memory for some states of a loop.
class States {
public:
  States(const Slice &Body, IRBuilderBase &B, uint64_t Count, const Twine &Name)
      : Body(Body), B(B), Ty(stateType(Body)),
        Memory(createLocal(B, ArrayType::get(Ty, Count), Name)) {
    // A small state is then moved by one instruction.
    Memory->setAlignment(std::max(Memory->getAlign(), Align(16)));
  }

  /// Completes the values of the phis into a state.
  SmallVector<Value *> capture(ArrayRef<Value *> Phis) {
    SmallVector<Value *> Fields(Phis);
    for (AllocaInst *Array : Body.Arrays)
      Fields.push_back(B.CreateAlignedLoad(rawType(*Array), Array, Array->getAlign()));
    return Fields;
  }

  void write(Value *Slot, ArrayRef<Value *> Fields) {
    for (auto [I, Field] : enumerate(Fields))
      B.CreateStore(Field, address(Slot, I));
  }

  /// Restores the arrays, and returns the values of the phis.
  SmallVector<Value *> read(Value *Slot) {
    SmallVector<Value *> Fields;
    for (auto [I, Field] : enumerate(Ty->elements()))
      Fields.push_back(B.CreateLoad(Field, address(Slot, I)));
    for (AllocaInst *Array : reverse(Body.Arrays))
      B.CreateAlignedStore(Fields.pop_back_val(), Array, Array->getAlign());
    return Fields;
  }

private:
  Value *address(Value *Slot, unsigned Field) {
    return B.CreateInBoundsGEP(Ty, Memory, {Slot, B.getInt32(Field)});
  }

  const Slice &Body;
  IRBuilderBase &B;
  StructType *Ty;
  AllocaInst *Memory;
};
} // namespace

static BasicBlock *createBlock(IRBuilderBase &B, const Twine &Name) {
  return BasicBlock::Create(B.getContext(), Name, B.GetInsertBlock()->getParent());
}

/// Runs the loop from \p Phis at trip \p First up to trip \p Target, and returns the phis there.
/// All the states, the first and the last included, are written to \p Trail if there is one.
static SmallVector<Value *> advance(const Slice &Body, IRBuilderBase &B, ArrayRef<Value *> Phis,
                                    Value *First, Value *Target, States *Trail = nullptr) {
  BasicBlock *Before = B.GetInsertBlock(), *Start = createBlock(B, "advance");
  BasicBlock *Step = createBlock(B, "step"), *Done = createBlock(B, "advanced");
  Value *Count = B.CreateSub(Target, First);
  B.CreateBr(Start);
  B.SetInsertPoint(Start);
  PHINode *Taken = B.CreatePHI(B.getInt64Ty(), 2);
  Taken->addIncoming(B.getInt64(0), Before);
  const auto Current = map_to_vector(Phis, [&](Value *V) -> Value * {
    PHINode *Phi = B.CreatePHI(V->getType(), 2);
    Phi->addIncoming(V, Before);
    return Phi;
  });
  if (Trail)
    Trail->write(Taken, Trail->capture(Current));
  B.CreateCondBr(B.CreateICmpEQ(Taken, Count), Done, Step);

  B.SetInsertPoint(Step);
  ValueToValueMapTy Map;
  Body.emit(B, B.CreateAdd(First, Taken, "", true, true), Current, Map);
  for (auto [Phi, Original] : zip(Current, Body.Phis)) {
    Value *Carried = Original->getIncomingValueForBlock(Body.L.Latch);
    cast<PHINode>(Phi)->addIncoming(Map.count(Carried) ? &*Map[Carried] : Carried,
                                    B.GetInsertBlock());
  }
  Taken->addIncoming(B.CreateAdd(Taken, B.getInt64(1), "", true, true), B.GetInsertBlock());
  B.CreateBr(Start);
  B.SetInsertPoint(Done);
  return Current;
}

/// Emits code that yields the state at the start of stretch number \p Wanted, and forgets it.
static SmallVector<Value *> popStretch(const Slice &Body, const Schedule &Plan, IRBuilderBase &B,
                                       Value *Wanted) {
  const LoopPair &L = Body.L;
  Type *Word = B.getInt64Ty();
  States Stack(Body, B, Plan.Slots, "checkpoints");
  Value *Numbers = createLocal(B, ArrayType::get(Word, Plan.Slots), "stretches");
  Value *TopVariable = createLocal(B, B.getInt32Ty(), "top");
  auto Push = [&](Value *Slot, ArrayRef<Value *> Fields, Value *Number) {
    Stack.write(Slot, Fields);
    B.CreateStore(Number, B.CreateInBoundsGEP(Word, Numbers, Slot));
    B.CreateStore(Slot, TopVariable);
  };
  {
    const IRBuilderBase::InsertPointGuard Guard(B);
    B.SetInsertPoint(L.Preheader->getTerminator());
    const SmallVector<Value *> First = Stack.capture(map_to_vector(
        Body.Phis, [&](PHINode *Phi) { return Phi->getIncomingValueForBlock(L.Preheader); }));
    B.SetInsertPoint(L.Enter->getTerminator());
    Push(B.getInt32(0), First, B.getInt64(0));
  }

  BasicBlock *Seek = createBlock(B, "seek"), *Short = createBlock(B, "short");
  BasicBlock *Found = createBlock(B, "found");
  B.CreateBr(Seek);
  B.SetInsertPoint(Seek);
  Value *Top = B.CreateLoad(B.getInt32Ty(), TopVariable);
  const SmallVector<Value *> Phis = Stack.read(Top);
  Value *Number = B.CreateLoad(Word, B.CreateInBoundsGEP(Word, Numbers, Top));
  B.CreateCondBr(B.CreateICmpEQ(Number, Wanted), Found, Short);

  B.SetInsertPoint(Short);
  Value *Free = B.CreateSub(B.getInt32(Plan.Slots - 1), Top);
  CallInst *Stride = callRuntime(B, "checkpoint_stride", {B.CreateSub(Wanted, Number), Free}, Word);
  Stride->setDoesNotAccessMemory();
  Value *Next = B.CreateAdd(Number, Stride), *Length = B.getInt64(Plan.Stretch);
  Value *From = B.CreateMul(Number, Length), *To = B.CreateMul(Next, Length);
  const SmallVector<Value *> Later = Stack.capture(advance(Body, B, Phis, From, To));
  Push(B.CreateAdd(Top, B.getInt32(1)), Later, Next);
  B.CreateBr(Seek);

  B.SetInsertPoint(Found);
  B.CreateStore(B.CreateSub(Top, B.getInt32(1)), TopVariable);
  return Phis;
}

SmallVector<Value *> recoverState(const Slice &Body, IRBuilderBase &B) {
  const Schedule Plan(Body);
  if (!Plan.StateBytes)
    return {};
  Value *Trip = Body.L.ReverseCounter, *Length = B.getInt64(Plan.Stretch);
  States Stretch(Body, B, Plan.Stretch, "stretch");
  Value *LeftVariable = createLocal(B, B.getInt32Ty(), "left");
  new StoreInst(B.getInt32(0), LeftVariable, Body.L.Enter->getTerminator()->getIterator());
  BasicBlock *Empty = createBlock(B, "refill"), *Ready = createBlock(B, "ready");
  B.CreateCondBr(B.CreateIsNull(B.CreateLoad(B.getInt32Ty(), LeftVariable)), Empty, Ready);

  B.SetInsertPoint(Empty);
  Value *Number = B.CreateUDiv(Trip, Length), *First = B.CreateMul(Number, Length);
  advance(Body, B, popStretch(Body, Plan, B, Number), First, Trip, &Stretch);
  B.CreateStore(B.CreateAdd(B.CreateTrunc(B.CreateSub(Trip, First), B.getInt32Ty()), B.getInt32(1)),
                LeftVariable);
  B.CreateBr(Ready);

  B.SetInsertPoint(Ready);
  Value *Slot = B.CreateSub(B.CreateLoad(B.getInt32Ty(), LeftVariable), B.getInt32(1));
  B.CreateStore(Slot, LeftVariable);
  return Stretch.read(Slot);
}

} // namespace adpass
