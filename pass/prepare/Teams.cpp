#include "prepare/Teams.h"

#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

namespace adpass {

/// The parameters of an outlined region that come before what it captures.
static constexpr unsigned ThreadNumbers = 2;

static CallInst *callOf(Instruction &I, StringRef Name) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() == Name ? Call : nullptr;
}

/// The team function that runs \p Outlined. It takes a place in the source, and then the address of
/// all that is captured, since the adjoint of a value would come back from each thread.
static Function *teamFor(Function &Outlined) {
  Module &M = *Outlined.getParent();
  const std::string Name = ("adpass.team." + Outlined.getName()).str();
  if (Function *Known = M.getFunction(Name))
    return Known;
  IRBuilder<> B(M.getContext());
  const SmallVector<Type *> Params(1 + Outlined.arg_size() - ThreadNumbers, B.getPtrTy());
  Function *F = createFunctionLike(Outlined, FunctionType::get(B.getVoidTy(), Params, false), Name);
  F->addFnAttr(Team);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  SmallVector<Value *> Args{B.CreateAlloca(B.getInt32Ty()), B.CreateAlloca(B.getInt32Ty())};
  CallInst *Global =
      B.CreateCall(M.getOrInsertFunction("__kmpc_global_thread_num", B.getInt32Ty(), B.getPtrTy()),
                   F->getArg(0));
  Global->setDoesNotThrow();
  B.CreateStore(Global, Args[0]);
  for (auto [Given, Formal] :
       zip(drop_begin(F->args()), drop_begin(Outlined.args(), ThreadNumbers)))
    Args.push_back(Formal.getType()->isPointerTy() ? static_cast<Value *>(&Given)
                                                   : B.CreateLoad(Formal.getType(), &Given));
  B.CreateCall(&Outlined, Args);
  B.CreateRetVoid();
  return F;
}

/// Replaces \p Call, whose last arguments are for \p Outlined, with a call of its team function.
static void raiseFork(CallInst &Call, Function &Outlined, Value *Place) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Args{Place};
  for (Value *Arg :
       make_range(Call.arg_end() - (Outlined.arg_size() - ThreadNumbers), Call.arg_end())) {
    Args.push_back(Arg->getType()->isPointerTy() ? Arg : createLocal(B, Arg->getType()));
    if (Args.back() != Arg)
      B.CreateStore(Arg, Args.back());
  }
  B.CreateCall(teamFor(Outlined), Args)->setDoesNotThrow();
  Call.eraseFromParent();
}

/// Where an `if` clause is false, the outlined region is called between \p Begin and a call that
/// ends it. That is a team of one.
static void raiseSerial(CallInst &Begin) {
  const auto Calls = to_vector(make_filter_range(
      make_pointer_range(make_range(after(Begin), Begin.getParent()->end())), IsaPred<CallInst>));
  Function *Outlined = Calls.size() > 1 && callOf(*Calls[1], "__kmpc_end_serialized_parallel")
                           ? calleeOf(*cast<CallInst>(Calls[0]))
                           : nullptr;
  if (!Outlined || !Outlined->getName().contains("omp_outlined"))
    return;
  IRBuilder<> B(Calls[0]);
  B.CreateCall(Begin.getModule()->getOrInsertFunction("__kmpc_push_num_threads", B.getVoidTy(),
                                                      B.getPtrTy(), B.getInt32Ty(), B.getInt32Ty()),
               {Begin.getArgOperand(0), Begin.getArgOperand(1), B.getInt32(1)})
      ->setDoesNotThrow();
  raiseFork(*cast<CallInst>(Calls[0]), *Outlined, Begin.getArgOperand(0));
  Calls[1]->eraseFromParent();
  Begin.eraseFromParent();
}

void raiseForks(Function &F) {
  SmallVector<CallInst *> Forks, Serial;
  for (Instruction &I : instructions(F))
    if (CallInst *Fork = callOf(I, "__kmpc_fork_call"))
      Forks.push_back(Fork);
    else if (CallInst *Begin = callOf(I, "__kmpc_serialized_parallel"))
      Serial.push_back(Begin);
  for (CallInst *Fork : Forks)
    if (auto *Outlined = dyn_cast<Function>(Fork->getArgOperand(2));
        Outlined && Outlined->arg_size() + 1 == Fork->arg_size())
      raiseFork(*Fork, *Outlined, Fork->getArgOperand(0));
  for (CallInst *Begin : Serial)
    raiseSerial(*Begin);
}

/// Whether only its own function, and teams while that waits, can reach the variable at \p Address.
static bool isOnlyCaptured(const Value &Address) {
  return all_of(Address.uses(), [](const Use &U) {
    const User *By = U.getUser();
    if (isFork(By))
      return count(By->operand_values(), U.get()) == 1 &&
             isOnlyCaptured(*calleeOf(*cast<CallBase>(By))->getArg(U.getOperandNo()));
    return isa<LoadInst>(By) ||
           (isa<StoreInst, AtomicRMWInst>(By) && U.getOperandNo() == unsigned{isa<StoreInst>(By)});
  });
}

void readCapturesOnce(Function &F) {
  if (!isTeam(&F) || F.use_empty())
    return;
  auto IsPlainLoad = [](const User *U) {
    return isa<LoadInst>(U) && cast<LoadInst>(U)->isSimple();
  };
  const auto Start = F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (Argument &Arg : F.args())
    if (all_of(Arg.users(), IsPlainLoad) && all_of(F.users(), [&](const User *Fork) {
          const auto *Local = dyn_cast<AllocaInst>(Fork->getOperand(Arg.getArgNo()));
          return Local && Local->getAllocatedType()->isSingleValueType() &&
                 !Local->isArrayAllocation() && isOnlyCaptured(*Local);
        }))
      for (User *Load : Arg.users())
        if (Load != &*Start)
          cast<Instruction>(Load)->moveBefore(F.getEntryBlock(), Start);
}

static bool isNumber(const Value *V) {
  return V->getType()->isFloatingPointTy() ||
         (isa<BitCastInst>(V) && cast<BitCastInst>(V)->getSrcTy()->isFloatingPointTy());
}

/// Whether what the atomic \p I does with a number depends on the order of the threads.
static bool needsOrder(const Instruction *I) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(I))
    return isNumber(Update->getValOperand()) &&
           (!I->use_empty() ||
            !is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub}, Update->getOperation()));
  if (isa<LoadInst>(I))
    return any_of(I->users(), [&](const User *U) { return isNumber(I) || isNumber(U); });
  return isNumber(I->getOperand(isa<StoreInst>(I) ? 0 : 2));
}

static void lock(Instruction &Before, const Twine &Which) {
  IRBuilder<> B(&Before);
  callRuntime(B, "team_" + Which, {});
}

/// Puts the whole loop that retries \p Swap under the lock, so that its first guess is right.
static void lockRetries(AtomicCmpXchgInst &Swap) {
  const DominatorTree DT(*Swap.getFunction());
  const LoopInfo LI(DT);
  const Loop *L = LI.getLoopFor(Swap.getParent());
  auto *Guess = dyn_cast<PHINode>(Swap.getCompareOperand());
  if (!L || !Guess || Guess->getParent() != L->getHeader() || !L->getExitBlock() ||
      !L->isLoopSimplifyForm() || !L->isLoopInvariant(Swap.getPointerOperand()))
    return;
  IRBuilder<> B(L->getLoopPreheader()->getTerminator());
  lock(*B.GetInsertPoint(), "lock");
  Guess->setIncomingValueForBlock(L->getLoopPreheader(),
                                  B.CreateLoad(Guess->getType(), Swap.getPointerOperand()));
  lock(*L->getExitBlock()->getFirstInsertionPt(), "unlock");
  lowerAtomicCmpXchgInst(&Swap);
}

/// Whether \p I may order this thread's accesses with another's in a way that has no rule.
static bool mayOrderThreads(const Instruction *I) {
  if (isa<LoadInst, StoreInst>(I) && I->isVolatile() && getLoadStoreType(I)->isIntegerTy())
    return true;
  if (const auto *Call = dyn_cast<CallBase>(I))
    return classify(*Call) == CallKind::Opaque && !Call->onlyReadsMemory() &&
           !Call->doesNotReturn() && !Call->hasFnAttr(Attribute::NoSync) && !isFork(Call);
  if (const auto *Load = dyn_cast<LoadInst>(I))
    // The guard of a static variable is tested on every use.
    return isStrongerThanMonotonic(Load->getOrdering()) &&
           !Load->getPointerOperand()->getName().starts_with("_ZGV");
  if (const auto *Store = dyn_cast<StoreInst>(I))
    return isStrongerThanMonotonic(Store->getOrdering());
  if (const auto *Update = dyn_cast<AtomicRMWInst>(I))
    return isStrongerThanMonotonic(Update->getOrdering());
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(I))
    return isStrongerThanMonotonic(Swap->getMergedOrdering());
  return isa<FenceInst>(I);
}

void markOrderings(ArrayRef<Function *> Functions) {
  for (Function *F : functionsInTeams(Functions))
    for (Instruction *I :
         to_vector(make_filter_range(make_pointer_range(instructions(F)), mayOrderThreads))) {
      lock(*I, "order");
      lock(*after(*I), "order");
    }
}

void lockAtomics(ArrayRef<Function *> Functions) {
  const SetVector<Function *> InTeams = functionsInTeams(Functions);
  auto Atomics = [](Function *F) {
    return to_vector(make_filter_range(make_pointer_range(instructions(F)), [](Instruction *I) {
      return I->isAtomic() && !isa<FenceInst>(I) && !isSharedAccess(*I);
    }));
  };
  if (none_of(InTeams, [&](Function *F) { return any_of(Atomics(F), needsOrder); }))
    return;
  for (Function *F : InTeams) {
    runPasses(*F, "loop-simplify");
    for (Instruction *I : Atomics(F))
      if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(I); Swap && needsOrder(I))
        lockRetries(*Swap);
    // Nothing tells a load or a store of an integer from one of a number's bits.
    for (Instruction *I : Atomics(F))
      if (auto *Update = dyn_cast<AtomicRMWInst>(I); isa<LoadInst>(I) && I->use_empty()) {
        I->eraseFromParent();
      } else if (isa<LoadInst, StoreInst>(I) || (Update && isNumber(Update->getValOperand()))) {
        lock(*I, "lock");
        lock(*after(*I), "unlock");
        if (Update)
          lowerAtomicRMWInst(Update);
      }
    runPasses(*F, "instsimplify,simplifycfg");
  }
}

} // namespace adpass
