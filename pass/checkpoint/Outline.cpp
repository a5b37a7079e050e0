// The copy of a loop that runs a stretch, and the places where the two sweeps call it.
//
// The loop's variables lie on the request's tape: first its phis, which are part of its state, then
// the values that it leaves, and those that it uses.

#include "checkpoint/Checkpoint.h"
#include "support/Analyses.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace adpass {

/// The depth to which an index or a condition is computed again, so that its meaning is kept.
static constexpr unsigned MaxRederived = 4;

namespace {
class Outliner {
public:
  Outliner(const Sweeps &Root, LoopPair &L) : Root(Root), L(L), B(L.Header->getContext()) {}

  Function *outline();
  void callFromLatch(uint64_t Allowance);
  void callFromReverse();

private:
  void copyBlocks();
  void connectEnds();
  Value *import(Value *V, unsigned Depth);
  Value *address(Value *Variables, Value *V);
  Value *load(Value *Variables, Value *V) {
    return B.CreateAlignedLoad(V->getType(), address(Variables, V), Align(8));
  }
  void store(Value *Variables, Value *V, Value *Now) {
    B.CreateAlignedStore(Now, address(Variables, V), Align(8));
  }
  Value *copyOf(Value *V) { return Map.count(V) ? &*Map[V] : V; }
  BasicBlock *createBlock(const Twine &Name, Function *In) {
    return BasicBlock::Create(B.getContext(), Name, In);
  }
  auto carried() {
    return make_filter_range(L.Header->phis(), [&](PHINode &Phi) { return &Phi != L.Previous; });
  }

  const Sweeps &Root;
  LoopPair &L;
  IRBuilder<> B;
  Function *F = nullptr;
  ValueToValueMapTy Map;
  DenseMap<Value *, uint64_t> Offsets;
  uint64_t Size = 0;
  SmallVector<Value *> Inputs;
};
} // namespace

Value *Outliner::address(Value *Variables, Value *V) {
  const auto [Found, IsNew] = Offsets.try_emplace(V, Size);
  if (IsNew)
    Size += alignTo(sizeOf(V->getType(), F->getDataLayout()), 8);
  return byteOffset(B, Variables, Found->second);
}

/// The ways out of the loop to a throw or an abort are copied with it.
void Outliner::copyBlocks() {
  auto Region = setOf<SetVector<BasicBlock *>>(L.Blocks);
  for (size_t Next = 0; Next < Region.size(); ++Next)
    if (Region[Next] != L.Latch)
      insertAll(Region, successors(Region[Next]));
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *BB : Region)
    Map[BB] = Copies.emplace_back(CloneBasicBlock(BB, Map, "", F));
  Map[L.Preheader] = &F->getEntryBlock();
  Map[Root.ForwardTape] = F->getArg(1);
  remapInstructionsInBlocks(Copies, Map);
  for (BasicBlock *BB : Copies)
    for (PHINode &Phi : BB->phis())
      Phi.removeIncomingValueIf([&](unsigned I) {
        return Phi.getIncomingBlock(I)->getParent() != F ||
               (Phi.getIncomingBlock(I)->isEntryBlock() && BB != Map[L.Header]);
      });
}

void Outliner::connectEnds() {
  Value *Variables = F->getArg(0), *Stretches = F->getArg(1);
  auto *Header = cast<BasicBlock>(Map[L.Header]), *Latch = cast<BasicBlock>(Map[L.Latch]);
  BasicBlock *Entry = &F->getEntryBlock(), *More = createBlock("more", F);
  BasicBlock *Pause = createBlock("pause", F), *End = createBlock("end", F);
  auto After = [&](PHINode &Phi) { return copyOf(Phi.getIncomingValueForBlock(L.Latch)); };

  B.SetInsertPoint(Entry);
  for (PHINode &Phi : carried())
    cast<PHINode>(Map[&Phi])->setIncomingValueForBlock(Entry, load(Variables, &Phi));
  callRuntime(B, "stretch_save",
              {Stretches, Variables, B.getInt64(Size), B.getInt64(1), B.getInt64(0)});
  cast<PHINode>(Map[L.Previous])
      ->setIncomingValueForBlock(Entry, callRuntime(B, "stretch_link", Stretches, B.getPtrTy()));
  B.CreateBr(Header);

  Latch->getTerminator()->replaceSuccessorWith(Header, More);
  Latch->getTerminator()->replaceSuccessorWith(L.Exit, End);
  Header->replacePhiUsesWith(Latch, More);
  B.SetInsertPoint(More);
  B.CreateCondBr(callRuntime(B, "stretch_ends", {Stretches, Map[L.Counter]}, B.getInt1Ty()), Pause,
                 Header);
  B.SetInsertPoint(Pause);
  for (PHINode &Phi : carried())
    store(Variables, &Phi, After(Phi));
  B.CreateRet(After(*L.Previous));
  B.SetInsertPoint(End);
  for (PHINode &Phi : L.Exit->phis())
    store(Variables, &Phi, After(Phi));
  B.CreateRet(Constant::getNullValue(B.getPtrTy()));
}

/// What stands in the copy for \p V, which is from before the loop.
Value *Outliner::import(Value *V, unsigned Depth) {
  if (!isa<Instruction, Argument>(V) || Map.count(V))
    return copyOf(V);
  auto *I = dyn_cast<Instruction>(V);
  if (Depth && isa_and_nonnull<ICmpInst, CastInst, OverflowingBinaryOperator, GEPOperator>(I) &&
      !I->getOperand(0)->getType()->isFPOrFPVectorTy()) {
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand.set(import(Operand, Depth - 1));
    return Map[V] = B.Insert(Copy);
  }
  Inputs.push_back(V);
  return Map[V] = load(F->getArg(0), V);
}

static bool isDefinedIn(const Value &V, const Function &F) {
  return isa<Instruction>(V) ? cast<Instruction>(V).getFunction() == &F
                             : isa<Argument>(V) && cast<Argument>(V).getParent() == &F;
}

Function *Outliner::outline() {
  Function &From = *Root.Forward;
  Analyses A(From);
  formLCSSA(*A.LI.getLoopFor(L.Header), A.DT, &A.LI, nullptr);
  Type *Ptr = B.getPtrTy();
  F = createFunctionLike(From, FunctionType::get(Ptr, {Ptr, Ptr}, false),
                         From.getName() + ".stretch");
  F->addFnAttr(Attribute::NoInline);
  if (From.hasPersonalityFn())
    F->setPersonalityFn(From.getPersonalityFn());
  BasicBlock *Entry = createBlock("entry", F);
  copyBlocks();
  connectEnds();
  B.SetInsertPoint(Entry->getTerminator());
  for (BasicBlock &BB : drop_begin(*F))
    for (Instruction &I : BB)
      for (Use &U : I.operands())
        if (isDefinedIn(*U, From))
          U.set(import(U, MaxRederived));
  adoptLocations(*F);
  return F;
}

void Outliner::callFromLatch(uint64_t Allowance) {
  Value *Tape = Root.ForwardTape;
  BasicBlock *More = createBlock("more", Root.Forward), *Cut = createBlock("cut", Root.Forward);
  BasicBlock *Run = createBlock("stretch", Root.Forward), *Next = createBlock("next", Root.Forward);
  BasicBlock *Done = createBlock("stretched", Root.Forward);
  B.SetInsertPoint(L.Preheader->getTerminator());
  Value *Mark = callRuntime(B, "budget_mark", {Tape, B.getInt64(memoryBudget())}, B.getInt64Ty());

  Instruction *Branch = L.Latch->getTerminator();
  B.SetInsertPoint(More);
  B.CreateCondBr(
       callRuntime(B, "budget_is_spent", {Tape, Mark, B.getInt64(Allowance)}, B.getInt1Ty()), Cut,
       L.Header, MDBuilder(B.getContext()).createUnlikelyBranchWeights())
      ->copyMetadata(*Branch, LLVMContext::MD_loop);
  Branch->setMetadata(LLVMContext::MD_loop, nullptr);
  Branch->replaceSuccessorWith(L.Header, More);
  L.Header->replacePhiUsesWith(L.Latch, More);

  B.SetInsertPoint(Cut);
  Value *Variables = createReserve(B, Tape, B.getInt64(1), B.getInt64(Size));
  for (PHINode &Phi : carried())
    store(Variables, &Phi, Phi.getIncomingValueForBlock(More));
  for (Value *V : Inputs)
    store(Variables, V, V);
  Value *Stretches =
      callRuntime(B, "stretch_open",
                  {Tape, F, Variables, L.Previous->getIncomingValueForBlock(More)}, B.getPtrTy());
  B.CreateBr(Run);
  B.SetInsertPoint(Run);
  B.CreateCondBr(B.CreateIsNull(B.CreateCall(F, {Variables, Stretches})), Done, Next);
  B.SetInsertPoint(Next);
  callRuntime(B, "stretch_next", Stretches);
  B.CreateBr(Run);
  B.SetInsertPoint(Done);
  callRuntime(B, "stretch_finish", Stretches);
  for (PHINode &Phi : L.Exit->phis())
    Phi.addIncoming(load(Variables, &Phi), Done);
  B.CreateBr(L.Exit);
}

void Outliner::callFromReverse() {
  BasicBlock *Back = L.Earlier->getParent();
  const BasicBlock::iterator Rest = after(*L.Earlier);
  B.SetInsertPoint(Rest);
  Use &Passed = *L.Earlier->use_begin();
  Instruction *Replay =
      SplitBlockAndInsertIfThen(callRuntime(B, "budget_is_link", L.Earlier, B.getInt1Ty()), Rest,
                                false, MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  PHINode *Record = PHINode::Create(B.getPtrTy(), 2, "record", Rest->getParent()->begin());
  Passed.set(Record);
  B.SetInsertPoint(Replay);
  Record->addIncoming(L.Earlier, Back);
  Record->addIncoming(callRuntime(B, "stretch_previous", L.Earlier, B.getPtrTy()),
                      Replay->getParent());
}

Function *outlineStretch(const Sweeps &Root, LoopPair &L, uint64_t Allowance) {
  Outliner Parts(Root, L);
  Function *Stretch = Parts.outline();
  Parts.callFromLatch(Allowance);
  Parts.callFromReverse();
  return Stretch;
}

} // namespace adpass
