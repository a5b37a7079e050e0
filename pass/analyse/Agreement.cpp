#include "analyse/Agreement.h"

#include "requests/Names.h"
#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/Analysis/IteratedDominanceFrontier.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

/// Bounds the time that one question takes.
static constexpr unsigned MaxVisited = 1000, MaxDepth = 16;

/// The special register that \p V reads, such as "tid.x", or "".
static StringRef specialRegisterOf(const Value &V) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
  return Name.consume_front("llvm.nvvm.read.ptx.sreg.") ? Name : "";
}

/// All that the argument or the call \p V may stand for, or nothing if that isn't known. A
/// phi that is undefined on all paths but one stands for the value on that.
static SmallVector<const Value *, 2> sourcesOf(const Value &V) {
  SmallVector<const Value *, 2> Sources;
  if (const auto *Phi = dyn_cast<PHINode>(&V)) {
    copy_if(Phi->operand_values(), std::back_inserter(Sources), std::not_fn(IsaPred<UndefValue>));
    if (Sources.size() > 1)
      Sources.clear();
  } else if (const auto *Arg = dyn_cast<Argument>(&V)) {
    const Function &F = *Arg->getParent();
    if (!F.isDiscardableIfUnused() || F.hasAddressTaken() || isEntryOfKernel(F))
      return Sources;
    // Threads of one kernel may come through different calls, so those must all pass the same.
    const bool FromKernels = all_of(
        F.users(), [](const User *U) { return isKernel(*cast<CallBase>(U)->getFunction()); });
    SmallDenseMap<const Function *, const Value *> Passed;
    for (const User *U : F.users()) {
      const auto *Call = cast<CallBase>(U);
      const Value *Given = origin(Call->getArgOperand(Arg->getArgNo()));
      const auto [Known, IsNew] =
          Passed.insert({FromKernels ? Call->getFunction() : nullptr, Given});
      if (IsNew)
        Sources.push_back(Given);
      else if (Known->second != Given)
        return {};
    }
  } else if (const auto *Call = dyn_cast<CallBase>(&V);
             Call && classify(*Call) == CallKind::Defined && calleeOf(*Call)->size() == 1) {
    if (const ReturnInst *Return = returnOf(*calleeOf(*Call)))
      Sources.push_back(Return->getReturnValue());
  }
  return Sources;
}

/// A parameter in memory is each thread's own copy.
static bool isOnlyRead(const Value &Pointer) {
  return all_of(Pointer.uses(), [](const Use &U) {
    return isa<LoadInst>(U.getUser()) || (isa<MemCpyInst>(U.getUser()) && U.getOperandNo() == 1) ||
           (isa<GetElementPtrInst>(U.getUser()) && isOnlyRead(*U.getUser()));
  });
}

namespace {
/// Looks for something that differs between threads, among all that some values depend on.
class Search {
public:
  Search() = default;
  /// Only the threads of one block count, at one point in their run through \p Root.
  explicit Search(const Entry &Root) : Root(&Root), PDT(*Root.F) {}

  void add(const Value *V) { Seen.insert(V); }
  /// Adds the branches that decide whether \p BB is reached.
  void addControl(BasicBlock &BB);
  bool agrees();

private:
  bool visit(const Value &V);
  bool visit(const Instruction &I);

  const Entry *Root = nullptr;
  PostDominatorTree PDT;
  SetVector<const Value *> Seen;
};
} // namespace

void Search::addControl(BasicBlock &BB) {
  ReverseIDFCalculator Frontier(PDT);
  const SmallPtrSet<BasicBlock *, 1> Start{&BB};
  SmallVector<BasicBlock *> Deciding;
  Frontier.setDefiningBlocks(Start);
  Frontier.calculate(Deciding);
  for (const BasicBlock *Fork : Deciding)
    add(Fork->getTerminator());
}

bool Search::visit(const Instruction &I) {
  if (const StringRef Name = specialRegisterOf(I); !Name.empty())
    return Name.starts_with("ntid") || Name.starts_with("nctaid") || Name == "warpsize" ||
           (Root && Name.starts_with("ctaid"));
  if (const auto *Phi = dyn_cast<PHINode>(&I)) {
    if (!Root || I.getFunction() != Root->F)
      return false;
    for (BasicBlock *From : Phi->blocks()) {
      add(From->getTerminator());
      addControl(*From);
    }
  } else if (const auto *Call = dyn_cast<CallBase>(&I)) {
    if (isBlockBarrier(I))
      return Root;
    if (classify(*Call) != CallKind::Math && !isOperation(I, "own") &&
        !(Call->getIntrinsicID() && !calleeOf(*Call)->isTargetIntrinsic() &&
          Call->doesNotAccessMemory()))
      return false;
  } else if (isa<AllocaInst>(I) || I.isAtomic() || I.isVolatile()) {
    return false;
  }
  for (const Value *Operand : I.operand_values())
    add(Operand);
  return true;
}

bool Search::visit(const Value &Given) {
  const Value &V = *origin(const_cast<Value *>(&Given));
  const auto *Arg = dyn_cast<Argument>(&V);
  if (Arg && isEntryOfKernel(*Arg->getParent()))
    return !Arg->hasByValAttr() || isOnlyRead(V);
  if (Arg && Root && Arg->getParent() == Root->F) {
    const unsigned Number = Arg->getArgNo();
    const Value *Operand = Number < Root->Params.size() ? Root->Params[Number].Given : nullptr;
    if (Operand)
      add(Operand);
    return Operand;
  }
  // A phi that takes a value out of a loop depends on when the loop ends.
  if (const auto Sources = sourcesOf(V); Arg || (!Sources.empty() && !(Root && isa<PHINode>(V)))) {
    insertAll(Seen, Sources);
    return !Sources.empty();
  }
  if (const auto *G = dyn_cast<GlobalVariable>(&V))
    return Root || !isBlockShared(*G);
  if (const auto *Expression = dyn_cast<ConstantExpr>(&V))
    insertAll(Seen, Expression->operand_values());
  return !isa<Instruction>(V) || visit(cast<Instruction>(V));
}

bool Search::agrees() {
  for (unsigned I = 0; I < Seen.size(); ++I)
    if (I == MaxVisited || !visit(*Seen[I]))
      return false;
  return true;
}

bool isCommon(const Value &V) {
  Search S;
  S.add(&V);
  return S.agrees();
}

bool isReachedTogether(ArrayRef<BasicBlock *> Blocks, const Entry &Root) {
  Search S(Root);
  for (BasicBlock *BB : Blocks)
    S.addControl(*BB);
  return S.agrees();
}

/// What \p V is a copy of, in whatever width.
static const Value *original(const Value *V) {
  for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
    V = origin(const_cast<Value *>(V));
    if (isa<TruncInst, FreezeInst>(V) && V->getType()->getScalarSizeInBits() >= 32)
      V = cast<Instruction>(V)->getOperand(0);
    else if (const auto Sources = sourcesOf(*V); Sources.size() == 1)
      V = Sources.front();
    else
      break;
  }
  return V;
}

/// The special registers among the factors of \p V, and "" for each other factor.
static SmallVector<StringRef, 2> factorsOf(const Value *V, unsigned Depth = 0) {
  const auto *Product = dyn_cast<MulOperator>(V = original(V));
  if (!Product || Depth == 4)
    return {specialRegisterOf(*V)};
  SmallVector<StringRef, 2> Factors = factorsOf(Product->getOperand(0), Depth + 1);
  append_range(Factors, factorsOf(Product->getOperand(1), Depth + 1));
  return Factors;
}

static bool isGridMultiple(const Value *V) {
  const SmallVector<StringRef, 2> Factors = factorsOf(V);
  return is_contained(Factors, "ntid.x") && is_contained(Factors, "nctaid.x");
}

/// The same as original(), but the index of a grid-stride loop stands for its start.
static const Value *firstValueOf(const Value *V) {
  V = original(V);
  SmallVector<const Value *> Given;
  const Value *Variable = isa<LoadInst>(V) ? getLoadStorePointerOperand(V) : nullptr;
  if (const auto *Phi = dyn_cast<PHINode>(V))
    append_range(Given, Phi->incoming_values());
  else if (isa_and_nonnull<AllocaInst>(Variable))
    for (const User *U : Variable->users())
      if (!isa<LoadInst>(U) && !cast<Instruction>(U)->isLifetimeStartOrEnd())
        Given.push_back(getLoadStorePointerOperand(U) == Variable ? U->getOperand(0) : V);
  auto IsStep = [&](const Value *Next) {
    const auto *Sum = dyn_cast<AddOperator>(original(Next));
    const Value *Last = Sum ? original(Sum->getOperand(0)) : nullptr;
    return Sum && (Last == V || (Variable && getLoadStorePointerOperand(Last) == Variable)) &&
           isGridMultiple(Sum->getOperand(1));
  };
  erase_if(Given, IsStep);
  if (Given.size() != 1)
    return V;
  // Starts that are further apart would run into each other's later trips.
  const Affine Start(*Given.front(), cast<Instruction>(V)->getDataLayout(), original);
  return all_of(Start.Terms,
                [](const auto &Term) {
                  return specialRegisterOf(*Term.first) != "tid.x" || Term.second == 1;
                })
             ? original(Given.front())
             : V;
}

std::optional<OwnElement> OwnElement::of(const Value &Address, const DataLayout &DL) {
  Affine Base(Address, DL, firstValueOf);
  int64_t ByThread = 0, ByBlock = 0;
  SmallVector<int64_t> ByGrid;
  Base.Terms.remove_if([&](const std::pair<const Value *, int64_t> &Term) {
    SmallVector<StringRef, 2> Factors = factorsOf(Term.first);
    sort(Factors);
    if (Factors == ArrayRef<StringRef>{"tid.x"})
      ByThread += Term.second;
    else if (Factors == ArrayRef<StringRef>{"ctaid.x", "ntid.x"})
      ByBlock += Term.second;
    else if (isGridMultiple(Term.first))
      ByGrid.push_back(Term.second);
    else
      return false;
    return true;
  });
  if (ByThread <= 0 || ByThread != ByBlock ||
      any_of(ByGrid, [&](int64_t F) { return F % ByThread; }) ||
      !all_of(make_first_range(Base.Terms), [](const Value *V) { return isCommon(*V); }))
    return std::nullopt;
  return OwnElement(Base, ByThread);
}

/// Whether two pointers are the same, or may have been loaded from the same place.
static bool mayBeOneArray(const Value *V, const Value *W) {
  const auto *One = dyn_cast<LoadInst>(V), *Other = dyn_cast<LoadInst>(W);
  if (V == W || !One || !Other)
    return V == W;
  const Affine Here(*One->getPointerOperand(), One->getDataLayout(), original);
  const Affine There(*Other->getPointerOperand(), One->getDataLayout(), original);
  return !Here.hasSameTerms(There) || Here.Constant == There.Constant;
}

bool OwnElement::mayMeet(const OwnElement &Other) const {
  const int64_t Distance = Base.Constant - Other.Base.Constant;
  if (Stride == Other.Stride && Distance && Distance % Stride == 0)
    return true;
  return (Stride != Other.Stride || !Base.hasSameTerms(Other.Base)) &&
         any_of(make_first_range(Base.Terms), [&](const Value *V) {
           return V->getType()->isPointerTy() &&
                  any_of(make_first_range(Other.Base.Terms), [&](const Value *W) {
                    return W->getType()->isPointerTy() && mayBeOneArray(V, W);
                  });
         });
}

bool usesRows(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    return is_contained({"tid.y", "tid.z", "ctaid.y", "ctaid.z"}, specialRegisterOf(I));
  });
}

} // namespace adpass
