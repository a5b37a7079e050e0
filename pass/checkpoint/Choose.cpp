// Which loops are checkpointed. Each is compiled twice and can't be vectorised, so by default only
// outermost loops are, and only those whose tape may be far larger than their data.

#include "Interface.h"
#include "analyse/Extents.h"
#include "checkpoint/Checkpoint.h"
#include "prepare/Loops.h"
#include "rules/Custom.h"
#include "rules/Library.h"
#include "storage/Storage.h"
#include "support/Teams.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/CommandLine.h"

namespace adpass {

/// With no budget, a loop that is known to be shorter isn't checkpointed, and no more instructions
/// than this are copied for one request.
static constexpr uint64_t FewestTrips = 32, MostCopied = 10000;

namespace {
struct SizeParser : cl::parser<unsigned long long> {
  using parser::parser;

  static bool parse(cl::Option &O, StringRef, StringRef Text, unsigned long long &Bytes) {
    StringRef Unit = Text;
    Bytes = Unlimited;
    if (Text == "unlimited")
      return false;
    const bool Malformed = Unit.consumeInteger(10, Bytes);
    const size_t Power = Unit.empty() ? 0 : StringRef(" KMGT").find_insensitive(Unit);
    if (Malformed || Unit.size() > 1 || Power == StringRef::npos || Bytes >> (62 - 10 * Power))
      return O.error("'" + Text + "' isn't a size; write one such as 64M or 2G, or 'unlimited'");
    Bytes <<= 10 * Power;
    return false;
  }
};
} // namespace

static cl::opt<unsigned long long, false, SizeParser>
    Budget("adpass-memory-budget", cl::init(runtime::DefaultBudget), cl::value_desc("size"),
           cl::desc("The memory in which reverse mode undoes long loops: 64M, 2G or unlimited"));

uint64_t memoryBudget() { return Budget; }

static bool isOneOf(const Instruction &I, ArrayRef<StringRef> Names) {
  return any_of(Names, [&](StringRef Name) { return isRuntimeCall(I, Name); });
}

bool isOnShadows(const Instruction &I) {
  return isOneOf(I, {"copy_pointers", "adopt_", "reset_", "find_layout"});
}

static Rerun rerunOfCuda(CallBase &Call, const LibraryCall &Known) {
  const StringRef Name = calleeOf(Call)->getName();
  switch (Known.Does) {
  case Role::Launch:
    return Launch::of(Call)->isRecord() && Launch::of(Call)->isMarked() ? Rerun::Again
                                                                        : Rerun::Never;
  case Role::Copy:
  case Role::Fill:
    // Only a request with launches has the history of device memory.
    return Call.getModule()->getFunction("__adpass_launch_record") && Name.starts_with("cuda") &&
                   markedRerun(Call) == Rerun::Again
               ? Rerun::Again
               : Rerun::Never;
  case Role::Upkeep:
    return Rerun::Again;
  case Role::Inactive:
    return Name == "__cudaPushCallConfiguration" ? Rerun::Again
           : Name.starts_with("cu")              ? Rerun::Once
                                                 : Rerun::Never;
  case Role::HostWait:
  case Role::Record:
  case Role::StreamWait:
    return Rerun::Once;
  default:
    return Rerun::Never;
  }
}

static Rerun rerunOfLibrary(CallBase &Call, const LibraryCall &Known) {
  if (Known.Memory != Space::Plain)
    return rerunOfCuda(Call, Known);
  if (Known.isRegistered())
    return Rerun::Never;
  if (isRuntimeCall(Call, ""))
    return isOnShadows(Call) ||
                   isOneOf(Call, {"tape_reserve", "clear_shadow", "fail", "check_shadow"})
               ? Rerun::Again
               : Rerun::Never;
  switch (Known.Does) {
  case Role::Allocate:
    return Known.Params.contains(AddressOut) ? Rerun::Never : Rerun::Again;
  case Role::Fill:
    return Known.isInput() ? Rerun::Once : Rerun::Again;
  case Role::Free:
  case Role::Copy:
  case Role::Identity:
  case Role::Upkeep:
    return Rerun::Again;
  case Role::Inactive:
  case Role::Text:
    return isa<IntrinsicInst>(Call) || Call.isInlineAsm() || Call.doesNotAccessMemory()
               ? Rerun::Again
               : Rerun::Once;
  default:
    return Rerun::Never;
  }
}

static Rerun rerunOfCall(CallBase &Call) {
  switch (classify(Call)) {
  case CallKind::Library:
    return rerunOfLibrary(Call, *findLibraryCall(Call));
  case CallKind::Math: {
    const Value *Last = Call.getArgOperand(Call.arg_size() - 1);
    return !Last->getType()->isPointerTy() || isa<AllocaInst>(getUnderlyingObject(Last))
               ? Rerun::Again
               : Rerun::Never;
  }
  case CallKind::Defined:
    return isFork(&Call) ? Rerun::Never : Rerun::Again;
  case CallKind::Pure:
  case CallKind::Opaque:
    // A run that is never undone would leak the rule's tape.
    if (CustomCall::of(Call))
      return Rerun::Never;
    // A replay would round in another way.
    if (Call.getCalledOperand()->getName().starts_with("feset") ||
        Call.getCalledOperand()->getName().ends_with("ldmxcsr"))
      return Rerun::Never;
    return isRuntimeCall(Call, "budget_charge") || Call.doesNotAccessMemory() ? Rerun::Again
           : isRuntimeCall(Call, "")                                          ? Rerun::Never
                                                                              : Rerun::Once;
  }
  llvm_unreachable("a call of no kind");
}

Rerun rerunOf(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  const Rerun Own = I.isEHPad()                      ? Rerun::Never
                    : I.isAtomic() || I.isVolatile() ? Rerun::Once
                    : Call                           ? rerunOfCall(*Call)
                                                     : Rerun::Again;
  return std::max(Own, markedRerun(I));
}

/// Whether the stack gives \p Local back in the trip that makes it.
static bool endsWithItsTrip(const AllocaInst &Local, const LoopPair &L, const DominatorTree &DT) {
  auto Releases = [&](const Instruction &I) {
    const auto *Restore = dyn_cast<IntrinsicInst>(&I);
    return Restore && Restore->getIntrinsicID() == Intrinsic::stackrestore &&
           DT.dominates(Restore->getArgOperand(0), &Local) && !DT.dominates(Restore, &Local);
  };
  for (auto Next = df_begin(Local.getParent()), End = df_end(Local.getParent()); Next != End;)
    if (any_of(**Next, Releases))
      Next.skipChildren();
    else if (*Next == L.Latch)
      return false;
    else
      ++Next;
  return true;
}

/// Whether \p Phi is more than a sum that the trips add to.
static bool feedsBack(const PHINode &Phi) {
  return Phi.getType()->isFloatingPointTy() && any_of(Phi.uses(), [](const Use &U) {
           const auto *User = cast<Instruction>(U.getUser());
           const auto *Fused = dyn_cast<IntrinsicInst>(User);
           return !isa<PHINode>(User) &&
                  !is_contained({Instruction::FAdd, Instruction::FSub}, User->getOpcode()) &&
                  !(Fused && Fused->getIntrinsicID() == Intrinsic::fmuladd &&
                    U.getOperandNo() == 2);
         });
}

namespace {
class Chooser : Extents {
public:
  explicit Chooser(Function &Root) : Extents(Root) {}
  void choose(LoopPair &L, bool Outermost);

private:
  bool isRecurrence(const LoopPair &L);
  uint64_t inspect(LoopPair &L, bool &Grows);

  const bool HasBudget = Budget != runtime::DefaultBudget;
  uint64_t Copied = 0;
};
} // namespace

/// Whether \p L carries a state along, and doesn't walk through an array as long as itself.
bool Chooser::isRecurrence(const LoopPair &L) {
  const Loop *Own = LI.getLoopFor(L.Header);
  bool Carries = any_of(L.Header->phis(), feedsBack);
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB)
      if (Value *Pointer = getLoadStorePointerOperand(&I)) {
        if (SCEVExprContains(exact(Pointer), [&](const SCEV *Part) {
              return isa<SCEVAddRecExpr>(Part) && cast<SCEVAddRecExpr>(Part)->getLoop() == Own;
            }))
          return false;
        Carries |= isa<StoreInst>(I);
      }
  return Carries;
}

/// Finds an obstacle in \p L and its callees, and whether they keep memory by calls. Returns their
/// size.
uint64_t Chooser::inspect(LoopPair &L, bool &Grows) {
  SmallVector<BasicBlock *> Blocks(L.Blocks);
  SmallPtrSet<Function *, 8> Callees;
  uint64_t Size = 0;
  for (size_t Next = 0; Next < Blocks.size(); ++Next)
    for (Instruction &I : *Blocks[Next]) {
      ++Size;
      const bool InRoot = Next < L.Blocks.size();
      const Rerun How = rerunOf(I);
      // A log of what an inner loop reads would be as long as the tape.
      const bool Floods = How == Rerun::Once && InRoot && isa<LoadInst>(I) &&
                          LI.getLoopFor(I.getParent())->getHeader() != L.Header;
      const auto *Local = InRoot ? dyn_cast<AllocaInst>(&I) : nullptr;
      if (!L.Obstacle &&
          (How == Rerun::Never || Floods || (Local && !endsWithItsTrip(*Local, L, DT))))
        L.Obstacle = &I;
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call && classify(*Call) == CallKind::Defined ? calleeOf(*Call) : nullptr;
      Grows |= isFrameOfCall(I) || Launch::of(I) || isRuntimeCall(I, "clear_shadow") ||
               isRuntimeCall(I, "tape_reserve");
      if (Callee && Callees.insert(Callee).second) {
        const BlockSet Returning = returningBlocks(*Callee);
        copy_if(make_pointer_range(*Callee), std::back_inserter(Blocks),
                [&](const BasicBlock *BB) { return Returning.contains(BB); });
      }
    }
  return Size;
}

void Chooser::choose(LoopPair &L, bool Outermost) {
  const auto *Last = dyn_cast<ConstantInt>(L.Last);
  bool Grows = false, Covered = false;
  if (HasBudget || !Last || Last->uge(FewestTrips - 1)) {
    const uint64_t Size = inspect(L, Grows);
    if (HasBudget || Copied + Size <= MostCopied)
      L.Cut = Grows || (HasBudget && Outermost) || isRecurrence(L) ? LoopPair::Always
              : L.Inner.empty()                                    ? LoopPair::Never
                                                                   : LoopPair::IfInnerTapes;
    Covered = L.Cut != LoopPair::Never && !L.Obstacle;
    Copied += Covered ? Size : 0;
  }
  // The variables of a trip are gone when a loop inside it is replayed.
  if ((HasBudget || !Covered) &&
      none_of(L.Blocks, [](const BasicBlock *BB) { return any_of(*BB, IsaPred<AllocaInst>); }))
    for (LoopPair &Inner : L.Inner)
      choose(Inner, false);
}

void chooseCheckpoints(Sweeps &Root) {
  if (Budget == Unlimited || !Root.isRoot() || Root.Loops.empty() ||
      isDevice(*Root.Forward->getParent()))
    return;
  Chooser Loops(*Root.Forward);
  for (LoopPair &L : Root.Loops)
    Loops.choose(L, true);
}

} // namespace adpass
