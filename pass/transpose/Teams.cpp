// Each thread has a tape and a frame of its own. The frame of the fork holds the number of threads,
// and then theirs:
//
//   forward(args..., tape, out)   team {  if (thread == 0) *out = {threads, ...};  barrier
//                                         own.forward(args..., tape[thread], &(*out)[1 + thread]) }
//   reverse(tape, frame)          team of frame[0] { own.reverse(tape[thread], frame[1 + thread]) }

#include "transpose/Teams.h"

#include "support/Operations.h"
#include "support/Teams.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

static Value *callOpenMP(IRBuilderBase &B, StringRef Name) {
  CallInst *Call =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(Name, B.getInt32Ty()));
  Call->setDoesNotThrow();
  return Call;
}

/// Starts a function like \p Model, and leaves \p B before its return.
static Function *begin(IRBuilderBase &B, Function &Model, StringRef Suffix, Program &P) {
  Function *F = createFunctionLike(Model, Model.getFunctionType(), Model.getName() + Suffix);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  B.SetInsertPoint(B.CreateRetVoid());
  return P.Functions.emplace_back(F);
}

static Value *ownSlot(IRBuilderBase &B, Value *Frame) {
  return B.CreateGEP(B.getPtrTy(), Frame,
                     B.CreateAdd(callOpenMP(B, "omp_get_thread_num"), B.getInt32(1)));
}

static Function *forkForward(Function &Own, Program &P) {
  IRBuilder<> B(Own.getContext());
  Function *F = begin(B, Own, ".team", P);
  SmallVector<Value *> Args(make_pointer_range(F->args()));
  Value *Out = Args.pop_back_val(), *Tape = Args.pop_back_val();
  Instruction *Return = &*B.GetInsertPoint();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNull(callOpenMP(B, "omp_get_thread_num")),
                                             Return, false));
  Value *Threads = callOpenMP(B, "omp_get_num_threads");
  callRuntime(B, "team_open", {Tape, Threads});
  Value *Frame =
      createReserve(B, Tape, B.CreateAdd(B.CreateZExt(Threads, B.getInt64Ty()), B.getInt64(1)),
                    B.getInt64(sizeof(void *)));
  B.CreateStore(Threads, Frame);
  B.CreateStore(Frame, Out);
  B.SetInsertPoint(Return);
  callRuntime(B, "team_barrier", {});
  Args.push_back(callRuntime(B, "team_tape", Tape, B.getPtrTy()));
  Args.push_back(ownSlot(B, B.CreateLoad(B.getPtrTy(), Out)));
  B.CreateCall(&Own, Args);
  return F;
}

static Function *forkReverse(Function &Own, Program &P) {
  IRBuilder<> B(Own.getContext());
  Function *Each = begin(B, Own, ".team", P);
  callRuntime(B, "team_check", B.CreateLoad(B.getInt32Ty(), Each->getArg(1)));
  B.CreateCall(&Own, {callRuntime(B, "team_tape", Each->getArg(0), B.getPtrTy()),
                      B.CreateLoad(B.getPtrTy(), ownSlot(B, Each->getArg(1)))});

  Function *F = begin(B, Own, ".fork", P);
  F->removeFnAttr(Team);
  Value *Dynamic =
      callRuntime(B, "team_ask", B.CreateLoad(B.getInt32Ty(), F->getArg(1)), B.getInt32Ty());
  B.CreateCall(Each, {F->getArg(0), F->getArg(1)});
  B.CreateCall(
      F->getParent()->getOrInsertFunction("omp_set_dynamic", B.getVoidTy(), B.getInt32Ty()),
      Dynamic);
  return F;
}

Sweeps forkSweeps(const Sweeps &Own, Program &P) {
  Sweeps Forking{forkForward(*Own.Forward, P), forkReverse(*Own.Reverse, P)};
  for (Function *F : {Own.Forward, Own.Reverse})
    F->removeFnAttr(Team);
  return Forking;
}

void takeTurns(MutableArrayRef<LinearFunction> Linear, ArrayRef<Sweeps> All) {
  uint64_t Order = 0;
  for (const LinearFunction &L : Linear)
    for (const Instruction &I : instructions(L.F))
      if (isRuntimeCall(I, "team_turn"))
        Order = std::max(Order, cast<ConstantInt>(I.getOperand(1))->getZExtValue() + 1);
  for (auto [L, Out] : zip(Linear, All))
    for (const auto &[I, S] : L.orderedSteps()) {
      if (S.Kind != Step::Order || !findLibraryCall(*I)->isLock())
        continue;
      L.Steps.erase(I);
      for (Instruction *Before : {I, &*after(*I)}) {
        IRBuilder<> B(Before);
        L.Steps[callRuntime(B, "team_turn", {Out.ForwardTape, B.getInt32(Order)}, B.getInt64Ty())] =
            {Step::Order};
      }
    }
}

void checkAlone(const Program &P, LinearFunction &Root) {
  auto Cooperates = [](const Instruction &I) {
    const LibraryCall *Known = findLibraryCall(I);
    return Known && (Known->Does == Role::Worksharing || Known->Does == Role::Meeting);
  };
  if (none_of(calledBySameThread(*Root.F, P.Functions),
              [&](Function *F) { return any_of(instructions(F), Cooperates); }))
    return;
  IRBuilder<> B(&*Root.F->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  callRuntime(B, "team_alone", {});
}

} // namespace adpass
