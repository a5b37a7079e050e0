#include "storage/Frames.h"

#include "Interface.h"
#include "support/Operations.h"

namespace adpass {

Align Frame::alignmentOf(const Value *V) const {
  return std::min(DL.getABITypeAlign(V->getType()), Align(runtime::TapeAlignment));
}

/// Puts the most aligned values first, so that none needs padding.
void Frame::layOut(SmallVectorImpl<Value *> &Values) {
  stable_sort(Values, [&](Value *A, Value *B) { return alignmentOf(A) > alignmentOf(B); });
  for (Value *V : Values) {
    Offsets[V] = Size;
    Size += DL.getTypeAllocSize(V->getType());
  }
}

void Frame::storeInArrays(ArrayRef<Value *> Values, Value *Tape) {
  IRBuilder<> Before(L->Preheader->getTerminator()), B(Tape->getContext());
  Value *Trips = Before.CreateAdd(L->Last, B.getInt64(1));
  for (Value *V : Values) {
    Value *Array = Arrays[V] =
        callRuntime(Before, "tape_reserve_arrays",
                    {Tape, Trips, B.getInt64(DL.getTypeAllocSize(V->getType()))}, B.getPtrTy());
    B.SetInsertPoint(after(*cast<Instruction>(V)));
    B.CreateAlignedStore(V, B.CreateInBoundsGEP(V->getType(), Array, L->Counter), alignmentOf(V));
  }
}

/// Ends each record with the address of the one before, and walks that list in the reverse loop.
void Frame::link(Instruction &Record) {
  Type *Ptr = Record.getType();
  PHINode *Previous = L->Previous = PHINode::Create(Ptr, 2, "previous", L->Header->begin());
  Previous->addIncoming(Constant::getNullValue(Ptr), L->Preheader);
  Previous->addIncoming(&Record, L->Latch);
  IRBuilder<> B(&*after(Record));
  B.CreateStore(Previous, byteOffset(B, &Record, Size));
  PHINode *Final = PHINode::Create(Ptr, 1, "final", L->Exit->begin());
  Final->addIncoming(&Record, L->Latch);

  PHINode *Current = PHINode::Create(Ptr, 2, "record", L->Head->begin());
  B.SetInsertPoint(L->Back->getTerminator());
  Current->addIncoming(Final, L->Enter);
  L->Earlier = B.CreateLoad(Ptr, byteOffset(B, Current, Size));
  Current->addIncoming(L->Earlier, L->Back);
  ReverseRecord = Current;
}

void Frame::storeInRecord(ArrayRef<Value *> Values, Value *Tape) {
  BasicBlock *Start = L ? L->Header : &S.Forward->getEntryBlock();
  IRBuilder<> B(
      &*(!L && S.isRoot() ? after(*cast<Instruction>(Tape)) : Start->getFirstInsertionPt()));
  Size = alignTo(Size, DL.getPointerSize());
  Instruction *Record =
      createReserve(B, Tape, B.getInt64(1), B.getInt64(Size + (L ? DL.getPointerSize() : 0)));
  if (L) {
    link(*Record);
  } else if (S.isRoot()) {
    ReverseRecord = Record;
  } else {
    markRerun(*B.CreateStore(Record, S.frameOut()), Rerun::Unsaved);
    ReverseRecord = S.frameIn();
  }
  for (Value *V : Values) {
    auto *I = dyn_cast<Instruction>(V);
    B.SetInsertPoint(after(!I || (isa<PHINode>(I) && I->getParent() == Start) ? *Record : *I));
    B.CreateAlignedStore(V, byteOffset(B, Record, Offsets[V]), alignmentOf(V));
  }
}

Frame::Frame(const Sweeps &S, LoopPair *L, ArrayRef<Value *> Values)
    : S(S), L(L), DL(S.Forward->getDataLayout()) {
  if (Values.empty())
    return;
  SmallVector<Value *> Sorted(Values);
  layOut(Sorted);
  Value *Tape = L && L->Header->getParent() == S.Reverse ? S.ReverseTape : S.ForwardTape;
  if (L && L->Counted && (L->Cut != LoopPair::Always || L->Obstacle))
    storeInArrays(Sorted, Tape);
  else
    storeInRecord(Sorted, Tape);
}

uint64_t Frame::bytes() const {
  return ReverseRecord ? alignTo(Size + (L ? DL.getPointerSize() : 0), runtime::TapeAlignment)
                       : Size;
}

Value *Frame::load(IRBuilderBase &B, Value *V) const {
  const auto Found = Offsets.find(V);
  if (Found == Offsets.end())
    return nullptr;
  Value *Address = ReverseRecord
                       ? byteOffset(B, ReverseRecord, Found->second)
                       : B.CreateInBoundsGEP(V->getType(), Arrays.lookup(V), L->ReverseCounter);
  LoadInst *Load = B.CreateAlignedLoad(V->getType(), Address, alignmentOf(V), V->getName());
  if (!isDevice(*Load->getModule()))
    markRepeatable(*Load);
  return Load;
}

} // namespace adpass
