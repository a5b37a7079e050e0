// The choice is a minimum cut. Each value is an edge whose capacity is its size, flow enters at the
// demanded values, runs on to their operands, and leaves at the values that can't be recomputed.
// Of the minimum cuts, the one nearest to the demands recomputes least.

#include "storage/Policy.h"

#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

bool isReproducible(const Instruction &I) {
  if (isRepeatable(I))
    return !I.getType()->isVoidTy();
  return !isa<AllocaInst, PHINode>(I) && !I.isTerminator() && !I.isEHPad() &&
         !I.mayReadOrWriteMemory() && !I.mayHaveSideEffects();
}

/// Whether the compiler may round \p V differently in two places, by fusing or reordering.
static bool roundsFreely(const Value *V, unsigned Depth = 4) {
  const auto *Op = dyn_cast<FPMathOperator>(V);
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || isa<LoadInst, PHINode>(I) || !I->getType()->isFPOrFPVectorTy())
    return false;
  const auto *II = dyn_cast<IntrinsicInst>(I);
  return !Depth || (Op && Op->getFastMathFlags().any()) ||
         (II && II->getIntrinsicID() == Intrinsic::fmuladd) ||
         any_of(I->operands(), [&](const Value *X) { return roundsFreely(X, Depth - 1); });
}

static bool shouldRecompute(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I || !isReproducible(*I) || isa<FreezeInst>(I))
    return false;
  if (isRepeatable(*I))
    return true;
  // A branch or an index must come out exactly as it did.
  const MathRule *Rule = findMathRule(*I);
  if (Rule && Rule->isStep() &&
      any_of(I->operands(), [](const Value *X) { return roundsFreely(X); }))
    return false;
  const auto *Call = dyn_cast<CallBase>(I);
  if (!Call || !Call->getType()->isFPOrFPVectorTy())
    return !Call || isa<IntrinsicInst>(Call) || isOperation(*Call, "own") ||
           isOperation(*Call, "overlay");
  return is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::fabs, Intrinsic::copysign,
                       Intrinsic::minnum, Intrinsic::maxnum, Intrinsic::floor, Intrinsic::ceil,
                       Intrinsic::trunc},
                      Call->getIntrinsicID());
}

namespace {
/// Node 2i is where flow enters value i, and node 2i + 1 is where it leaves.
class Network {
public:
  void addValue(uint64_t Size, bool IsSink) {
    const unsigned In = Nodes.size();
    Nodes.resize(In + 2);
    Nodes[In + 1].IsSink = IsSink;
    addEdge(In, In + 1, Size);
  }
  void addOperand(unsigned User, unsigned Operand) {
    addEdge(2 * User + 1, 2 * Operand, ~uint64_t{0} / 2);
  }
  /// Sends all the flow that it can from a demanded value.
  void saturate(unsigned Value) {
    while (!Nodes[2 * Value].Stuck && augment(2 * Value))
      ;
  }
  bool isCut(unsigned Value) const { return Nodes[2 * Value].Stuck && !Nodes[2 * Value + 1].Stuck; }

private:
  struct Edge {
    unsigned To;
    uint64_t Room;
  };
  struct Node {
    SmallVector<unsigned, 3> Edges;
    bool IsSink = false;
    /// No sink can be reached from it, now or after more flow. Skipping these keeps searches local.
    bool Stuck = false;
    unsigned Search = 0, Via = 0;
  };

  void addEdge(unsigned From, unsigned To, uint64_t Capacity) {
    Nodes[From].Edges.push_back(Edges.size());
    Nodes[To].Edges.push_back(Edges.size() + 1);
    Edges.insert(Edges.end(), {{To, Capacity}, {From, 0}});
  }
  bool augment(unsigned Source);

  std::vector<Node> Nodes;
  std::vector<Edge> Edges; ///< Edge e ^ 1 is the reverse of edge e.
  unsigned Searches = 0;
};
} // namespace

bool Network::augment(unsigned Source) {
  SmallVector<unsigned> Reached{Source};
  Nodes[Source].Search = ++Searches;
  for (unsigned I = 0; I < Reached.size(); ++I) {
    if (const unsigned End = Reached[I]; Nodes[End].IsSink) {
      uint64_t Flow = ~uint64_t{0};
      for (unsigned N = End; N != Source; N = Edges[Nodes[N].Via ^ 1].To)
        Flow = std::min(Flow, Edges[Nodes[N].Via].Room);
      for (unsigned N = End; N != Source; N = Edges[Nodes[N].Via ^ 1].To) {
        Edges[Nodes[N].Via].Room -= Flow;
        Edges[Nodes[N].Via ^ 1].Room += Flow;
      }
      return true;
    }
    for (const unsigned E : Nodes[Reached[I]].Edges)
      if (Node &Next = Nodes[Edges[E].To];
          Edges[E].Room && !Next.Stuck && Next.Search != Searches) {
        Next.Search = Searches;
        Next.Via = E;
        Reached.push_back(Edges[E].To);
      }
  }
  for (const unsigned N : Reached)
    Nodes[N].Stuck = true;
  return false;
}

SmallVector<Value *> chooseStored(ArrayRef<Value *> Demanded, function_ref<bool(Value *)> IsFree,
                                  const DataLayout &DL) {
  Network Net;
  MapVector<Value *, unsigned> Numbers;
  auto NumberOf = [&](Value *V) {
    const auto [Entry, IsNew] = Numbers.insert({V, Numbers.size()});
    if (IsNew)
      Net.addValue(std::max<uint64_t>(sizeOf(V->getType(), DL), 1), !shouldRecompute(*V));
    return Entry->second;
  };
  for (Value *V : Demanded)
    if (!IsFree(V))
      NumberOf(V);
  const unsigned NumDemanded = Numbers.size();
  for (unsigned I = 0; I < Numbers.size(); ++I)
    if (Value *V = Numbers.begin()[I].first; shouldRecompute(*V))
      for (Value *Operand : cast<Instruction>(V)->operand_values())
        if (!IsFree(Operand))
          Net.addOperand(I, NumberOf(Operand));

  for (unsigned I = 0; I < NumDemanded; ++I)
    Net.saturate(I);
  SmallVector<Value *> Stored;
  for (auto [V, I] : Numbers)
    if (Net.isCut(I))
      Stored.push_back(V);
  return Stored;
}

} // namespace adpass
