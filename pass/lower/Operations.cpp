#include "support/Operations.h"
#include "Interface.h"
#include "lower/Lower.h"
#include "prepare/Prepare.h"
#include "rules/Library.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/Debug.h"
#include "llvm/Support/KnownFPClass.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace adpass {

/// A tape starts on the stack, and goes on in the heap.
static constexpr uint64_t StackTapeBytes = 1024;
/// In a function of more instructions than the first, no block has more than the second.
static constexpr unsigned HugeFunction = 2000, LongestBlock = 256;

/// The verifier wants a location on each call that may be inlined.
static void locateCalls(Function &F) {
  for (Instruction &I : instructions(F))
    if (F.getSubprogram() && isa<CallBase>(I) && !I.getDebugLoc())
      I.setDebugLoc(DILocation::get(F.getContext(), 0, 0, F.getSubprogram()));
}

bool finalise(ArrayRef<Function *> Functions) {
  for (Function *F : Functions)
    stripMadeUpLocations(*F);
  for (Function *F : Functions) {
    locateCalls(*F);
    if (verifyFunction(*F, DebugFlag ? &dbgs() : nullptr))
      return false;
    runPasses(*F, "mem2reg,instsimplify,adce,simplifycfg,early-cse");
  }
  return true;
}

static void lowerScale(CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Tangent = Call.getArgOperand(0), *Partial = Call.getArgOperand(1);
  FastMathFlags Flags;
  Flags.setAllowContract();
  Flags.setNoSignedZeros();
  B.setFastMathFlags(Flags);
  Value *Product = B.CreateFMul(Tangent, Partial), *Zero = ConstantFP::getZero(Call.getType());
  B.clearFastMathFlags();
  if (!computeKnownFPClass(Partial, Call.getDataLayout()).isKnownNever(fcInf | fcNan)) {
    // x86 makes branches of selects that share a comparison, so each compares with its own zero.
    Value *Own =
        Call.getModule()->getTargetTriple().isX86() ? B.CreateCopySign(Zero, Partial) : Zero;
    Product = B.CreateSelect(B.CreateFCmpOEQ(Tangent, Own), Zero, Product);
  }
  Call.replaceAllUsesWith(Product);
  Call.eraseFromParent();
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
  if (Call->getType()->isIntegerTy(32))
    callRuntime(B, "check_shadow", {B.getInt32(0), Call, B.CreateGlobalString(Callee.getName())});
  B.CreateRetVoid();
  return F;
}

static void lowerDefer(CallInst &Call) {
  IRBuilder<> B(&Call);
  const SmallVector<Value *> Args(drop_begin(Call.args(), 2));
  auto Fields = map_to_vector(Args, [](const Value *V) { return V->getType(); });
  Fields.insert(Fields.begin(), ArrayType::get(B.getInt8Ty(), sizeof(runtime::Deferred)));
  auto *Ty = StructType::get(B.getContext(), Fields);
  auto *Callee = cast<Function>(Call.getArgOperand(1)->stripPointerCastsAndAliases());
  Value *Record = callRuntime(B, "tape_defer",
                              {Call.getArgOperand(0), thunkFor(*Callee, Ty, *Call.getFunction()),
                               B.getInt64(sizeOf(Ty, Call.getDataLayout()))},
                              B.getPtrTy());
  for (auto [I, Arg] : enumerate(Args))
    B.CreateStore(Arg, B.CreateStructGEP(Ty, Record, I + 1));
  Call.eraseFromParent();
}

static void lowerTape(CallInst &Call, bool Defers) {
  Function &F = *Call.getFunction();
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  AllocaInst *Tape =
      createLocal(B, ArrayType::get(B.getInt8Ty(), runtime::TapeBytes + StackTapeBytes), "tape");
  Tape->setAlignment(Align(runtime::TapeAlignment));
  callRuntime(B, "tape_open", {Tape, B.getInt64(StackTapeBytes)});
  Call.replaceAllUsesWith(Tape);
  Call.eraseFromParent();

  const bool Device = isDevice(*F.getParent());
  for (EscapeEnumerator Exits(F, "adpass.unwind", !Device); IRBuilder<> *Exit = Exits.Next();) {
    // An indirect call would cost every kernel registers, so only those that need one get it.
    if (Defers || !Device)
      callRuntime(*Exit, "tape_run_deferred", Tape);
    callRuntime(*Exit, "tape_close", Tape);
  }
}

/// The vectoriser and the schedulers take time quadratic in a block's length, and a reverse sweep
/// is several times as long as its primal. An empty `asm goto` ends a block for good, at no cost.
static void splitLongBlocks(Function &F) {
  for (BasicBlock &BB : F) {
    BasicBlock::iterator Cut = BB.getFirstNonPHIOrDbgOrAlloca();
    for (unsigned I = 0; I < LongestBlock && Cut != BB.end(); ++I)
      ++Cut;
    if (Cut == BB.end())
      continue;
    BasicBlock *Rest = BB.splitBasicBlock(Cut);
    auto *Nothing =
        InlineAsm::get(FunctionType::get(Type::getVoidTy(F.getContext()), false), "", "", true);
    ReplaceInstWithInst(BB.getTerminator(), CallBrInst::Create(Nothing, Rest, {}, {}));
  }
}

void lowerOperations(const Derivative &D) {
  CallInst *Tape = nullptr;
  bool Defers = false;
  for (Function *F : D) {
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isOperation(I, "scale")) {
        lowerScale(cast<CallInst>(I));
      } else if (isOperation(I, "defer")) {
        lowerDefer(cast<CallInst>(I));
        Defers = true;
      } else if (isOperation(I, "tape")) {
        Tape = cast<CallInst>(&I);
      }
    // LLVM 22's argument promotion miscompiles an internal function that calls itself with pointers
    // that alias. It leaves alone a function whose address is taken.
    if (any_of(F->users(), [&](User *U) { return cast<Instruction>(U)->getFunction() == F; }))
      appendToCompilerUsed(*F->getParent(), F);
  }
  if (Tape && Tape->use_empty())
    Tape->eraseFromParent();
  else if (Tape)
    lowerTape(*Tape, Defers);
  for (Function *F : D) {
    if (!isDevice(*F->getParent()) && F->getInstructionCount() > HugeFunction)
      splitLongBlocks(*F);
    locateCalls(*F);
  }
}

} // namespace adpass
