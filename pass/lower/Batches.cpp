#include "lower/Batches.h"

#include "analyse/Affine.h"
#include "rules/Math.h"
#include "support/Analyses.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"
#include <map>

namespace adpass {

using runtime::MaxBatch;
using Shape = runtime::BatchShape;

static constexpr unsigned MaxUnrolledTrips = 8, MaxUnrolledSize = 1000;
/// An addition looks for its batch among this many.
static constexpr unsigned MaxOpen = 32;
/// Each take that a batch waits for is compared with its additions.
static constexpr unsigned MaxTakes = 8;

/// Whether an addition that comes before \p I may as well come after it.
static bool canPass(const Instruction &I) {
  return !I.mayReadOrWriteMemory() || findMathRule(I) || isAddition(I) ||
         (isa<LoadInst>(I) && isRepeatable(I)) ||
         (isa<CallBase>(I) && cast<CallBase>(I).isInlineAsm() &&
          cast<CallBase>(I).onlyAccessesInaccessibleMemory() && !cast<CallBase>(I).isConvergent());
}

static Affine addressOf(const Instruction &Addition) {
  return {*Guarded(Addition.getOperand(0)).Address, Addition.getDataLayout()};
}

namespace {
/// Additions whose addresses differ by constants.
struct Group {
  Affine Address;
  SmallVector<std::pair<int64_t, Instruction *>> Members; ///< With their offsets.
  /// The takes that follow the first member, each with the number of members before it.
  SmallVector<std::pair<size_t, Instruction *>> Takes = {};

  bool accepts(const Instruction &Addition, const Affine &At) const {
    const Instruction &First = *Members.front().second;
    // Strided additions gain only by merging, or by sharing a line.
    const unsigned Reach = spreadOf(First) == Spread::Strided ? 8 : 31;
    auto Suits = [&](const auto &Take) { return Take.second->getType() == First.getType(); };
    return Takes.size() <= MaxTakes && all_of(Takes, Suits) && Members.size() < MaxBatch &&
           At.hasSameTerms(Address) &&
           isIntN(Reach, static_cast<uint64_t>(At.Constant) - Address.Constant) &&
           Addition.getType() == First.getType() && spreadOf(Addition) == spreadOf(First) &&
           !Guarded(Addition.getOperand(0)).IsConstant == !Guarded(First.getOperand(0)).IsConstant;
  }
};
} // namespace

/// The groups in \p BB whose additions can all wait for the last one.
static SmallVector<Group, 0> findGroups(BasicBlock &BB,
                                        const SmallPtrSetImpl<Instruction *> &Kept) {
  SmallVector<Group, 0> Groups;
  size_t Closed = 0;
  for (Instruction &I : BB) {
    if (!canPass(I) && !isTake(I))
      Closed = Groups.size();
    if (isTake(I))
      for (Group &G : MutableArrayRef(Groups).drop_front(Closed).take_back(MaxOpen))
        G.Takes.push_back({G.Members.size(), &I});
    if (!isAddition(I) || Kept.contains(&I))
      continue;
    const Affine At = addressOf(I);
    Group *Home = find_if(MutableArrayRef(Groups).drop_front(Closed).take_back(MaxOpen),
                          [&](const Group &G) { return G.accepts(I, At); });
    if (Home == Groups.end())
      Home = &Groups.emplace_back(Group{At, {}});
    Home->Members.emplace_back(At.Constant - Home->Address.Constant, &I);
  }
  return Groups;
}

/// How many trips of the one-block loop \p L fill a batch.
static unsigned tripsToFill(const Loop &L) {
  BasicBlock &Body = *L.getHeader();
  if (!all_of(Body, [&](const Instruction &I) { return canPass(I) || isTake(I); }))
    return 1;
  size_t Largest = 0;
  for (const Group &G : findGroups(Body, SmallPtrSet<Instruction *, 1>()))
    if (spreadOf(*G.Members.front().second) == Spread::Uniform &&
        all_of(make_first_range(G.Address.Terms),
               [&](const Value *V) { return L.isLoopInvariant(V) || isa<PHINode>(V); }))
      Largest = std::max(Largest, G.Members.size());
  const size_t Most = std::min<size_t>(MaxUnrolledTrips, MaxUnrolledSize / Body.size());
  return Largest ? bit_floor(std::min(MaxBatch / Largest, Most)) : 1;
}

/// A reverse loop steps its counter after its test, in a block of its own.
static void hoistFromLatches(Function &F) {
  for (BasicBlock &BB : F)
    if (BasicBlock *Body = BB.getSinglePredecessor();
        Body && Body == BB.getSingleSuccessor() &&
        all_of(drop_end(BB), [](Instruction &I) { return isSafeToSpeculativelyExecute(&I); }))
      hoistAllInstructionsInto(Body, Body->getTerminator(), &BB);
}

void unrollForBatches(Function &F) {
  auto IsUniform = [](Instruction &I) { return isAddition(I) && spreadOf(I) == Spread::Uniform; };
  if (none_of(instructions(F), IsUniform))
    return;
  hoistFromLatches(F);
  runPasses(F, "simplifycfg,loop-simplify,lcssa");
  {
    Analyses A(F);
    const TargetTransformInfo TTI(F.getDataLayout());
    OptimizationRemarkEmitter Quiet(&F, nullptr);
    for (Loop *L : A.LI.getLoopsInPreorder()) {
      UnrollLoopOptions Options{};
      Options.Count = L->getNumBlocks() == 1 ? tripsToFill(*L) : 1;
      Options.Runtime = Options.AllowExpensiveTripCount = true;
      if (Options.Count < 2)
        continue;
      // Clang calls every device function convergent, which forbids a loop for the remainder.
      for (Instruction &I : *L->getHeader())
        if (auto *Call = dyn_cast<CallBase>(&I); Call && findMathRule(I)) {
          Call->setNotConvergent();
          calleeOf(*Call)->setNotConvergent();
        }
      UnrollLoop(L, Options, &A.LI, &A.SE, &A.DT, &A.AC, &TTI, &Quiet, true);
    }
  }
  runPasses(F, "early-cse,simplifycfg");
}

static bool hasVectorAtomics(const Function &F) {
  StringRef Target = F.getFnAttribute("target-cpu").getValueAsString();
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  unsigned Architecture = 0, Version = 0;
  Target.split("sm_").second.consumeInteger(10, Architecture);
  Features.split("+ptx").second.consumeInteger(10, Version);
  return Architecture >= 90 && Version >= 81;
}

static Shape shapeOf(const Group &G, size_t Count, int64_t Span) {
  const Instruction &First = *G.Members.front().second;
  const int64_t Size = sizeOf(First.getType(), First.getDataLayout());
  const bool Apart =
      spreadOf(First) == Spread::Scattered || all_of(G.Address.Terms, [&](const auto &Term) {
        return Term.first->getType()->isPointerTy() || Term.second > Span || Term.second < -Span;
      });
  if (Count == 1 || !Apart || Span > 2 * Size * static_cast<int64_t>(Count))
    return Shape::Loose;
  return hasVectorAtomics(*First.getFunction()) ? Shape::VectorRows : Shape::Rows;
}

static void explain(const Group &G, size_t Count, Remarks &Said) {
  const std::string Batch = Count > 1 ? ", in a batch of " + std::to_string(Count) : "";
  for (const Instruction *Addition : make_second_range(G.Members))
    tellHow(Said, *Addition,
            (spreadOf(*Addition) == Spread::Uniform
                 ? "summed over the warp, and added by one atomic"
             : spreadOf(*Addition) == Spread::Strided
                 ? "added by an atomic in each thread"
                 : "added by an atomic, after a sum over any lanes that crowd on one address") +
                Batch);
}

/// A take gets what the additions before it owe to its address, since they are yet to be made.
static void serveTakesOf(const Group &G) {
  for (auto [Before, Take] : G.Takes) {
    if (Before == G.Members.size())
      break;
    IRBuilder<> B(Take->getNextNode());
    Value *Nothing = ConstantFP::getNegativeZero(Take->getType()), *Owed = Nothing;
    for (Instruction *Addition : make_second_range(ArrayRef(G.Members).take_front(Before))) {
      Value *Same =
          B.CreateICmpEQ(generic(B, Take->getOperand(0)), generic(B, Addition->getOperand(0)));
      Owed = createSum(B, Owed, B.CreateSelect(Same, Addition->getOperand(1), Nothing));
      Addition->setOperand(1, B.CreateSelect(Same, Nothing, Addition->getOperand(1)));
    }
    addToResult(B, *Take, Owed);
  }
}

static void emit(const Group &G, Remarks &Said) {
  serveTakesOf(G);
  Instruction &Last = *G.Members.back().second;
  IRBuilder<> B(&Last);
  Type *Ty = Last.getType();
  std::map<int64_t, Value *> Sums;
  for (auto [Offset, Addition] : G.Members) {
    Value *Amount = B.CreateFPExt(Addition->getOperand(1), sumType(Ty));
    Sums[Offset] = Sums[Offset] ? createSum(B, Sums[Offset], Amount) : Amount;
  }
  explain(G, Sums.size(), Said);

  const unsigned Size = bit_ceil(Sums.size());
  Value *Offsets = Constant::getAllOnesValue(FixedVectorType::get(B.getInt32Ty(), Size));
  Value *Amounts = Constant::getNullValue(FixedVectorType::get(sumType(Ty), Size));
  const auto [Lowest, First] = *min_element(G.Members, less_first());
  for (auto [I, Sum] : enumerate(Sums)) {
    Offsets = B.CreateInsertElement(Offsets, B.getInt32(Sum.first - Lowest), I);
    Amounts = B.CreateInsertElement(Amounts, Sum.second, I);
  }
  const auto [IsConstant, Base] = Guarded(First->getOperand(0));
  if (IsConstant)
    B.SetInsertPoint(SplitBlockAndInsertIfElse(IsConstant, &Last, false));
  callTyped(B, "batch" + Twine(Size), Ty,
            {Base, Offsets, Amounts, B.getInt32(to_underlying(spreadOf(Last))),
             B.getInt32(to_underlying(shapeOf(G, Sums.size(), Sums.rbegin()->first - Lowest)))});
}

void batchAdditions(Function &F, const SmallPtrSetImpl<Instruction *> &Kept, Remarks &Said) {
  SmallVector<Group, 0> Groups;
  for (BasicBlock &BB : F)
    append_range(Groups, findGroups(BB, Kept));
  for (const Group &G : Groups) {
    emit(G, Said);
    for (Instruction *Addition : make_second_range(G.Members))
      Addition->eraseFromParent();
  }
}

} // namespace adpass
