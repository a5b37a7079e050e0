#include "support/Operations.h"
#include "Interface.h"
#include "lower/Lower.h"
#include "prepare/Prepare.h"
#include "rules/Custom.h"
#include "rules/Library.h"
#include "support/Options.h"
#include "tune/Tune.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Debug.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace adpass {

/// A tape starts on the stack, and goes on in the heap.
static constexpr uint64_t StackTapeBytes = 1024;

/// The verifier wants a location on each call that may be inlined.
static void locateCalls(Function &F) {
  for (Instruction &I : instructions(F))
    if (F.getSubprogram() && isa<CallBase>(I) && !I.getDebugLoc())
      I.setDebugLoc(DILocation::get(F.getContext(), 0, 0, F.getSubprogram()));
}

static void onEveryExit(Function &F, function_ref<void(IRBuilderBase &)> Emit) {
  for (EscapeEnumerator Exits(F, "adpass.unwind", !isDevice(*F.getParent()));
       IRBuilder<> *Exit = Exits.Next();)
    Emit(*Exit);
}

bool finalise(ArrayRef<Function *> Functions, bool IsSplit) {
  for (Function *F : Functions)
    stripMadeUpLocations(*F);
  for (Function *F : Functions) {
    locateCalls(*F);
    if (verifyFunction(*F, DebugFlag ? &dbgs() : nullptr))
      return false;
    promoteIfHuge(*F);
    runPasses(*F, "mem2reg,adce");
    for_each(instructions(F), markServed);
  }
  // The tapes of nested requests are closed already.
  auto IsOpen = [](Instruction &I) {
    return isOperation(I, "tape") &&
           none_of(I.users(), [](const User *U) { return isOperation(*U, "close"); });
  };
  BasicBlock &Entry = Functions.front()->getEntryBlock();
  if (const auto Tape = find_if(Entry, IsOpen); Tape != Entry.end() && Tape->use_empty())
    Tape->eraseFromParent();
  else if (Tape != Entry.end())
    onEveryExit(*Entry.getParent(), [&](IRBuilderBase &B) { createClose(B, &*Tape); });
  for (Instruction *Open : to_vector(make_filter_range(make_pointer_range(Entry), isOpenOverlay)))
    onEveryExit(*Entry.getParent(), [&](IRBuilderBase &B) { createCloseOverlay(B, *Open); });
  // After an exception, the caller has no tape to give to the second half.
  if (Function &Root = *Functions.front(); IsSplit)
    onEveryExit(Root, [&](IRBuilderBase &B) {
      if (isa<ResumeInst>(B.GetInsertPoint()))
        callRuntime(B, "split_close", Root.getArg(Root.arg_size() - 2));
    });
  locateCalls(*Functions.front());
  return true;
}

/// A function that calls \p Callee with the arguments that follow a runtime::Deferred.
static Function *thunkFor(Function &Callee, StructType *Record, Function &Model) {
  const std::string Name = ("adpass.deferred." + Callee.getName()).str();
  if (Function *Known = Callee.getParent()->getFunction(Name))
    return Known;
  IRBuilder<> B(Callee.getContext());
  Function *F =
      createFunctionLike(Model, FunctionType::get(B.getVoidTy(), B.getPtrTy(), false), Name);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  SmallVector<Value *> Args;
  for (auto [I, Ty] : drop_begin(enumerate(Record->elements())))
    Args.push_back(B.CreateLoad(Ty, B.CreateStructGEP(Record, F->getArg(0), I)));
  CallInst *Call = B.CreateCall(&Callee, Args);
  if (Call->getType()->isIntegerTy(32) && !Callee.hasFnAttribute(LibraryParams))
    callRuntime(B, "check_shadow", {B.getInt32(0), Call, B.CreateGlobalString(Callee.getName())});
  B.CreateRetVoid();
  return F;
}

static Value *lowerDefer(CallInst &Call) {
  IRBuilder<> B(&Call);
  const SmallVector<Value *> Args(Call.args());
  auto Fields = map_to_vector(Args, [](const Value *V) { return V->getType(); });
  Fields.insert(Fields.begin(), ArrayType::get(B.getInt8Ty(), sizeof(runtime::Deferred)));
  auto *Ty = StructType::get(B.getContext(), Fields);
  Value *Record = callRuntime(B, "tape_defer",
                              {deferredTo(Call), thunkFor(*calleeOf(Call), Ty, *Call.getFunction()),
                               B.getInt64(sizeOf(Ty, Call.getDataLayout()))},
                              B.getPtrTy());
  for (auto [I, Arg] : enumerate(Args))
    B.CreateStore(Arg, B.CreateStructGEP(Ty, Record, I + 1));
  return Call.getType()->isVoidTy() ? nullptr : Constant::getNullValue(Call.getType());
}

static Value *lowerShuffle(CallInst &Call) {
  constexpr Intrinsic::ID ByMode[] = {
      Intrinsic::nvvm_shfl_sync_idx_i32, Intrinsic::nvvm_shfl_sync_up_i32,
      Intrinsic::nvvm_shfl_sync_down_i32, Intrinsic::nvvm_shfl_sync_bfly_i32};
  IRBuilder<> B(&Call);
  const uint64_t Bits = 8 * sizeOf(Call.getType(), Call.getDataLayout());
  Value *Given = B.CreateBitOrPointerCast(Call.getArgOperand(0), B.getIntNTy(Bits));
  Value *Result = B.getIntN(Bits, 0);
  for (uint64_t At = 0; At < Bits; At += 32) {
    Value *Word = B.CreateZExtOrTrunc(B.CreateLShr(Given, At), B.getInt32Ty());
    Word = B.CreateIntrinsic(ByMode[cast<ConstantInt>(Call.getArgOperand(4))->getZExtValue()], {},
                             {Call.getOperand(1), Word, Call.getOperand(2), Call.getOperand(3)});
    Result = B.CreateOr(B.CreateShl(B.CreateZExtOrTrunc(Word, Given->getType()), At), Result);
  }
  return B.CreateBitOrPointerCast(Result, Call.getType());
}

static Value *lowerUnshuffle(CallInst &Call) {
  IRBuilder<> B(&Call);
  Type *Ty = Call.getType()->isDoubleTy() ? B.getDoubleTy() : B.getFloatTy();
  SmallVector<Value *> Args(Call.args());
  Args[0] = B.CreateFPExt(Args[0], Ty);
  Args.push_back(B.getInt32(isa<Constant>(Args[2]) && isa<Constant>(Args[3])));
  CallInst *Sum =
      callRuntime(B, Ty->isDoubleTy() ? "unshuffle_double" : "unshuffle_float", Args, Ty);
  Sum->setConvergent();
  return B.CreateFPTrunc(Sum, Call.getType());
}

static Value *lowerTape(CallInst &Call) {
  IRBuilder<> B(&Call);
  AllocaInst *Tape =
      createLocal(B, ArrayType::get(B.getInt8Ty(), runtime::TapeBytes + StackTapeBytes), "tape");
  Tape->setAlignment(Align(runtime::TapeAlignment));
  callRuntime(B, "tape_open", {Tape, B.getInt64(StackTapeBytes)});
  return Tape;
}

static Value *lowerOverlay(CallInst &Call) {
  IRBuilder<> B(&Call);
  return callRuntime(B, "overlay", SmallVector<Value *>(Call.args()), Call.getType());
}

static Value *lowerClose(CallInst &Call, bool Defers) {
  IRBuilder<> B(&Call);
  if (Defers)
    callRuntime(B, "tape_run_deferred", Call.getArgOperand(0));
  return callRuntime(B, "tape_close", Call.getArgOperand(0));
}

void lowerOperations(const Derivative &D) {
  // An indirect call would cost every kernel registers, so only those that need one get it.
  const bool Device = isDevice(*D.Functions.front()->getParent());
  const bool Defers = !Device || any_of(D.Functions, [](Function *F) {
    return any_of(instructions(F), deferredTo);
  });
  for (Function *F : D.Functions) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (!Call || (operationName(*Call->getCalledOperand()).empty() && !deferredTo(I)))
        continue;
      if (!deferredTo(I) && !calleeOf(*Call)->isDeclaration())
        continue;
      Value *Lowered = isScale(I)                    ? lowerScale(*Call)
                       : isOperation(I, "own")       ? I.getOperand(0)
                       : isOperation(I, "overlay")   ? lowerOverlay(*Call)
                       : isOperation(I, "shuffle")   ? lowerShuffle(*Call)
                       : isOperation(I, "unshuffle") ? lowerUnshuffle(*Call)
                       : isOperation(I, "tape")      ? lowerTape(*Call)
                       : isOperation(I, "close")     ? lowerClose(*Call, Defers)
                                                     : lowerDefer(*Call);
      if (!I.use_empty())
        I.replaceAllUsesWith(Lowered);
      I.eraseFromParent();
    }
    // LLVM 22's argument promotion miscompiles an internal function that calls itself with pointers
    // that alias. It leaves alone a function whose address is taken.
    if (any_of(F->users(), [&](User *U) { return cast<Instruction>(U)->getFunction() == F; }))
      appendToCompilerUsed(*F->getParent(), F);
    locateCalls(*F);
  }
}

void lowerDerivatives(Module &M, ArrayRef<Derivative> All, Remarks &Said) {
  for (const Derivative &D : All)
    for (Function *F : D.Functions)
      runPasses(*F, "instsimplify,adce,simplifycfg,early-cse");
  if (isDevice(M))
    return lowerForDevice(M, All, Said);
  for (const Derivative &D : All) {
    lowerTeamAccesses(D, Said);
    for (Function *F : D.Functions) {
      tuneLoops(*F);
      shareGuards(*F);
    }
    lowerOperations(D);
    for (Function *F : D.Functions)
      lowerForks(*F);
    for (Function *F : D.Functions) {
      if (Deterministic && D.Mixed)
        for (const Instruction &I : instructions(F))
          if (isRuntimeCall(I, "launch_record"))
            Said.warn(I, "results may differ from run to run: deterministic mode doesn't cover a "
                         "second derivative of a launch");
      splitIfHuge(*F);
    }
  }
}

} // namespace adpass
