// Declares the sweeps, and turns each linear function into its forward sweep.

#include "Interface.h"
#include "support/Operations.h"
#include "support/Options.h"
#include "support/Teams.h"
#include "transpose/Launches.h"
#include "transpose/Mirror.h"
#include "transpose/Teams.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

/// Has the forward sweep find the layout of each copy and fill of memory with mixed types.
static void findLayouts(LinearFunction &L, Value *Tape) {
  for (const auto &[I, S] : L.orderedSteps())
    if (S.Bytes && S.Bytes->isFoundAtRunTime()) {
      IRBuilder<> B(I);
      const Region &R = *S.Bytes;
      Value *Written = findLibraryCall(*R.Primal)->get(cast<CallBase>(*R.Primal), Dest);
      L.Steps[I].Bytes->Described =
          callRuntime(B, "find_layout",
                      {Tape, B.getInt64(R.Contents->Kinds), Written,
                       S.Kind == Step::Copy ? &*R.Source : Written, R.Bytes},
                      B.getPtrTy());
    }
}

/// Refuses the steps that forward mode can run but that have no transpose.
static void checkSteps(const LinearFunction &L, bool IsRoot, const Overwrites &Order,
                       Diagnostics &Diags) {
  const BlockSet Returning = returningBlocks(*L.F);
  for (const auto &[I, S] : L.orderedSteps()) {
    if (S.Kind == Step::Order && findLibraryCall(*I)->Does == Role::Fence)
      Diags.error(*I, "reverse mode can't undo this way of synchronising threads; use "
                      "__syncthreads or __syncwarp");
    if (S.Kind == Step::Order && findLibraryCall(*I)->Does == Role::Barrier && !IsRoot)
      Diags.error(*I, "reverse mode can't undo a barrier in split mode, or in a function that is "
                      "recursive, is inactive or has a rule; put it in an ordinary function under "
                      "__autodiff");
    if (S.Contest && !Order.Final.contains(S.Contest))
      Diags.error(*I, "reverse mode can't tell which thread wins this minimum or maximum; take it "
                      "in a __shared__ variable that isn't written again, or differentiate the "
                      "launch from the host");
    if (S.Contest && Deterministic)
      Diags.report(I,
                   "results may differ from run to run: if threads tie for this minimum or "
                   "maximum, any of them may get its gradient",
                   DS_Warning);
    if (S.Kind == Step::Opaque && isDevice(*I->getModule()) && Returning.contains(I->getParent()))
      Diags.error(*I,
                  "reverse mode can't see whether this call synchronises threads; call a function "
                  "by name, and include its definition");
    if (S.Bytes && S.Bytes->isCuda() && findLibraryCall(*S.Bytes->Primal)->Does == Role::Drain)
      Diags.error(*I, "reverse mode can't undo the reverse sweep of a CUDA copy; use forward mode "
                      "for the outer request");
    if (S.Kind == Step::Launch && Launch::of(*I)->isRecord())
      Diags.error(*I, "reverse mode can't undo the reverse sweep of a launch; use forward mode for "
                      "the outer request");
    if (const auto *Invoke = dyn_cast<InvokeInst>(I);
        S.Kind == Step::Custom && Invoke && Returning.contains(Invoke->getUnwindDest()))
      Diags.error(*I, "reverse mode can't undo the rule for " + CustomCall::of(*I)->name() +
                          " if it throws an exception that is caught; declare it noexcept");
    if (S.OfCaller && Returning.contains(I->getParent()))
      Diags.report(I,
                   "this may free active memory that the caller supplied, and with its shadow any "
                   "seed or gradient there; give outputs their final size before the request",
                   DS_Warning);
    if (S.Shared && !S.Bytes && S.Kind != Step::Map) {
      Type *Ty = isa<StoreInst>(I) ? I->getOperand(0)->getType() : I->getType();
      if (!Ty->isFloatTy() && !Ty->isDoubleTy() && !Ty->is16bitFPTy())
        Diags.error(*I, "a gradient that threads share must have 16, 32 or 64 bits");
    }
    if (!S.Bytes || !Returning.contains(I->getParent()))
      continue;
    const Layout &Contents = *S.Bytes->Contents;
    if (S.Bytes->Ambiguous && Contents.Conflict)
      Diags.error(*I, "reverse mode can't tell floats from doubles in a union that the caller may "
                      "have filled; assign the members one by one");
    else if (S.Bytes->Ambiguous)
      Diags.error(*I, "reverse mode needs to know which of the bytes that are copied here are "
                      "floating-point numbers, and nothing tells; copy them in a typed loop");
    else if ((S.Kind == Step::Copy || Contents.hasPointers()) && !S.Bytes->isFoundAtRunTime() &&
             (Contents.Conflict || Contents.Cuts || !Contents.isDescribable()))
      Diags.error(*I, "reverse mode can't copy parts of numbers, 128-bit floating types, a struct "
                      "of over 4 MiB, "
                      "or this mixture of types in the same bytes; assign the members one by one");
  }
}

static bool isFloat(const Type *Ty) { return Ty->isFPOrFPVectorTy(); }

static Sweeps declareSweeps(LinearFunction &L, bool Together) {
  LLVMContext &Ctx = L.F->getContext();
  if (Together) {
    IRBuilder<> B(&L.F->getEntryBlock().front());
    Value *Tape = createTape(B);
    return {L.F, L.F, Tape, Tape};
  }
  Type *Ptr = PointerType::get(Ctx, 0);
  SmallVector<Type *> Params{Ptr, Ptr}, Results;
  if (L.PacksResult)
    copy_if(drop_begin(L.F->getReturnType()->subtypes()), std::back_inserter(Params), isFloat);
  copy_if(drop_begin(L.F->getFunctionType()->params(), L.NumPrimal), std::back_inserter(Results),
          isFloat);
  Type *Result = Results.empty() ? Type::getVoidTy(Ctx) : StructType::get(Ctx, Results);
  Function *Reverse = createFunctionLike(*L.F, FunctionType::get(Result, Params, false),
                                         L.F->getName() + ".reverse");
  Reverse->setDoesNotThrow();
  BasicBlock::Create(Ctx, "entry", Reverse);
  Function *Forward =
      extendSignature(*L.F, L.F->getReturnType(), {Ptr, Ptr}, L.F->getName() + ".forward");
  moveBody(*L.F, *Forward);
  L.F = Forward;
  return {Forward, Reverse, Forward->getArg(Forward->arg_size() - 2), Reverse->getArg(0)};
}

namespace {
class Transposer {
public:
  Transposer(LinearFunction &L, Sweeps &Out) : L(L), Out(Out), B(L.F->getContext()) {}

  void callForwardSweep(CallBase &Call, const Sweeps &Callee, unsigned NumPrimal);
  void postpone(Instruction &Store);
  void run(const Entry &Root);

private:
  void finishRoot(IRBuilderBase &End);
  void returnAdjoints(IRBuilderBase &End, Adjoints &Adj);
  void keepForReverse(AllocaInst &Shadow);
  void removeStep(Instruction &I, const Step &S);

  struct PostponedStore {
    Instruction *Store;
    Value *Reached, *Operands[2]; ///< Variables.
  };

  LinearFunction &L;
  Sweeps &Out;
  IRBuilder<> B;
  DenseMap<Instruction *, ForwardCall> Calls;
  SmallVector<PostponedStore> Postponed;
};
} // namespace

void Transposer::callForwardSweep(CallBase &Call, const Sweeps &Callee, unsigned NumPrimal) {
  B.SetInsertPoint(after(Call));
  AllocaInst *Frame = createLocal(B, B.getPtrTy());
  SmallVector<Value *> Args(Call.args());
  Args.append({Out.ForwardTape, Frame});
  CallBase *Forward = createCallLike(Call, Callee.Forward, Args);
  if (isa<CallInst>(Forward))
    B.SetInsertPoint(after(*Forward));
  LoadInst *Kept = B.CreateLoad(B.getPtrTy(), Frame, "frame");
  markRerun(*Frame, Rerun::Unsaved);
  markRerun(*Kept, Rerun::Unsaved);
  Calls[Forward] = {Callee.Reverse, NumPrimal, Kept};
  L.Steps.erase(&Call);
  L.Steps[Forward] = {Step::Call};
  Call.replaceAllUsesWith(Forward);
  Call.eraseFromParent();
}

/// The reverse sweep can then read again whatever the store might have overwritten.
void Transposer::postpone(Instruction &Store) {
  B.SetInsertPoint(&Store);
  AllocaInst *Reached = createLocal(B, B.getInt1Ty());
  new StoreInst(B.getFalse(), Reached, after(*Reached));
  B.CreateStore(B.getTrue(), Reached);
  PostponedStore &P = Postponed.emplace_back(PostponedStore{&Store, Reached, {}});
  for (auto [Operand, Variable] : zip(Store.operand_values(), P.Operands)) {
    Variable = createLocal(B, Operand->getType());
    B.CreateStore(Operand, Variable);
  }
  Store.removeFromParent();
}

void Transposer::finishRoot(IRBuilderBase &End) {
  Instruction *Return = End.CreateRetVoid();
  for (auto &[Store, Reached, Variables] : Postponed) {
    B.SetInsertPoint(Return);
    for (auto [Operand, Variable] : zip(Store->operands(), Variables))
      Operand.set(B.CreateLoad(Operand->getType(), Variable));
    Instruction *Then =
        SplitBlockAndInsertIfThen(B.CreateLoad(B.getInt1Ty(), Reached), Return, false);
    Store->insertBefore(Then->getIterator());
    Store->setAAMetadata(AAMDNodes());
    Out.ReverseBlocks.append({Then->getParent(), Return->getParent()});
  }
}

void Transposer::returnAdjoints(IRBuilderBase &End, Adjoints &Adj) {
  Type *Ty = Out.Reverse->getReturnType();
  Value *Results = Ty->isVoidTy() ? nullptr : PoisonValue::get(Ty);
  unsigned Next = 0;
  for (Argument &Arg : drop_begin(Out.Forward->args(), L.NumPrimal))
    if (isFloat(Arg.getType()))
      Results = End.CreateInsertValue(Results, Adj.take(&Arg), Next++);
  End.CreateRet(Results);
}

/// Moves a shadow variable to the tape, unless the stack holds it until the reverse sweep.
void Transposer::keepForReverse(AllocaInst &Shadow) {
  Shadow.setMetadata("adpass.shadow", MDNode::get(B.getContext(), {}));
  if (Out.isRoot() && Shadow.isStaticAlloca())
    return;
  const uint64_t Slack =
      Shadow.getAlign() > runtime::TapeAlignment ? Shadow.getAlign().value() - 1 : 0;
  Instruction *Memory = createReserve(B, Out.ForwardTape, B.getInt64(1),
                                      B.CreateAdd(allocatedBytes(B, Shadow), B.getInt64(Slack)));
  Memory->setMetadata("adpass.shadow", MDNode::get(B.getContext(), {}));
  if (Slack)
    Memory = B.CreateIntrinsic(Intrinsic::ptrmask, {B.getPtrTy(), B.getInt64Ty()},
                               {byteOffset(B, Memory, Slack), B.getInt64(~Slack)});
  Shadow.replaceAllUsesWith(Memory);
  Shadow.eraseFromParent();
}

void Transposer::removeStep(Instruction &I, const Step &S) {
  B.SetInsertPoint(&I);
  switch (S.Kind) {
  case Step::Call:
  case Step::Launch:
  case Step::Custom:
  case Step::Pack:
  case Step::Order:
  case Step::Opaque:
    return;
  case Step::Map:
    if (!S.Keeps)
      break;
    findLibraryCall(I)->operand(cast<CallBase>(I), Direction)->set(B.getInt32(runtime::Keeping));
    findLibraryCall(I)->operand(cast<CallBase>(I), OnTape)->set(Out.ForwardTape);
    return;
  case Step::Local:
    return keepForReverse(cast<AllocaInst>(I));
  case Step::Copy:
    if (S.Bytes->Described || S.Bytes->Contents->hasPointers())
      S.Bytes->call(B, "copy_pointers");
    [[fallthrough]];
  case Step::Zero:
    if (S.Bytes->Described || (S.Bytes->Tags && S.Bytes->OwnDest && !S.Bytes->isCuda()))
      S.Bytes->call(B, S.Bytes->OwnDest ? "reset_own_numbers" : "reset_numbers");
    break;
  case Step::Tape:
    if (!I.use_empty())
      I.replaceAllUsesWith(Out.ForwardTape);
    break;
  case Step::Release:
    if (findLibraryCall(I)->blocksHost(cast<CallBase>(I)) && !deferredTo(I))
      callRuntime(B, "cuda_wait_as_free", cast<CallBase>(I).getArgOperand(0));
    createDefer(B, Out.ForwardTape, cast<CallBase>(I));
    break;
  default:
    break;
  }
  // A tangent that is still passed or returned is ignored; a status is that of success.
  if (!I.use_empty())
    I.replaceAllUsesWith(Constant::getNullValue(I.getType()));
  I.eraseFromParent();
}

void Transposer::run(const Entry &Root) {
  const auto Steps = L.orderedSteps();
  ReturnInst *Return = returnOf(*L.F);
  const Barriers Threads(L, Out.isRoot() ? &Root : nullptr);
  BranchInst *Turn = nullptr;
  BasicBlock *First = mirror(L, Out, Calls, Threads, [&](IRBuilderBase &End, Adjoints &Adj) {
    Out.isRoot() ? finishRoot(End) : returnAdjoints(End, Adj);
  });
  if (!Out.isRoot()) {
    B.SetInsertPoint(Out.ReverseBlocks.emplace_back(&Out.Reverse->getEntryBlock()));
    First ? static_cast<Instruction *>(B.CreateBr(First)) : B.CreateUnreachable();
  } else if (First) {
    ReplaceInstWithInst(Return, Turn = BranchInst::Create(First));
  }
  for (const auto &[I, S] : Steps)
    removeStep(*I, S);
  if (Turn)
    Threads.finish(*Turn, Out);
}

std::vector<Sweeps> transpose(Program &P, MutableArrayRef<LinearFunction> Linear,
                              const Overwrites &Order, Diagnostics &Diags) {
  for (const LinearFunction &L : Linear)
    checkSteps(L, &L == Linear.begin() && !P.Root.IsSplit, Order, Diags);
  // Those shadows are a thread's or a block's, and so can't wait for the second half.
  if (P.Root.IsSplit && (P.Overlay || !P.Shadows.empty()))
    Diags.error(
        "split mode can't follow an active value through " +
        (P.Shadows.empty() ? "global memory" : "the variable " + quote(*P.Shadows.front().first)) +
        "; pass the memory as an argument, or use __autodiff");
  std::vector<Sweeps> All;
  if (Diags.failed())
    return All;

  checkAlone(P, Linear.front());
  MapVector<Function *, unsigned> Index;
  for (auto [I, L] : enumerate(Linear)) {
    Function *Old = L.F;
    if (!All.emplace_back(declareSweeps(L, !I && !P.Root.IsSplit)).isRoot()) {
      Index[Old] = I;
      *find(P.Functions, Old) = All[I].Forward;
      P.Functions.push_back(All[I].Reverse);
    }
  }
  SmallVector<Sweeps, 0> Called;
  for (const Sweeps &S : All)
    Called.push_back(isTeam(S.Forward) ? forkSweeps(S, P) : S);
  takeTurns(Linear, All);
  P.Root.F = All.front().Forward;
  P.SecondHalf = P.Root.IsSplit ? All.front().Reverse : nullptr;
  const bool Launches = any_of(Linear, [](const LinearFunction &L) { return L.has(Step::Launch); });
  for (auto [L, Out] : zip(Linear, All)) {
    if (Launches)
      recordLaunches(L, Out.ForwardTape);
    if (ReturnInst *Return = returnOf(*L.F); Return && Launches && Out.Reverse == P.SecondHalf) {
      IRBuilder<> B(Return);
      callRuntime(B, "launch_before_unknown", Out.ForwardTape);
    }
    findLayouts(L, Out.ForwardTape);
    Transposer T(L, Out);
    for (const auto &[I, S] : L.orderedSteps())
      if (S.Kind == Step::Call) {
        const unsigned Callee = Index.lookup(calleeOf(cast<CallBase>(*I)));
        T.callForwardSweep(cast<CallBase>(*I), Called[Callee], Linear[Callee].NumPrimal);
      }
    if (Out.isRoot() && returnOf(*L.F))
      for (Instruction *Store : Order.Postponed)
        T.postpone(*Store);
    T.run(P.Root);
  }
  eraseFunctions(to_vector(make_first_range(Index)));
  return All;
}

} // namespace adpass
