#include "support/Operations.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

namespace adpass {

static CallInst *call(IRBuilderBase &B, const Twine &Name, Type *Result, ArrayRef<Value *> Args) {
  const auto Params = map_to_vector(Args, [](Value *V) { return V->getType(); });
  CallInst *Call = B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                                    Name.str(), FunctionType::get(Result, Params, false)),
                                Args);
  Call->setDoesNotThrow();
  return Call;
}

static constexpr StringLiteral Prefix = "adpass.op.", DeferredBundle = "adpass.deferred";

/// A name for the instance of an operation that returns \p Result.
static std::string instanceName(StringRef Name, Type *Result) {
  std::string Text;
  raw_string_ostream(Text) << Prefix << Name << ':' << *Result;
  return Text;
}

static CallInst *callPure(IRBuilderBase &B, const Twine &Name, Type *Result,
                          ArrayRef<Value *> Args) {
  CallInst *Call = call(B, Name, Result, Args);
  Function *F = calleeOf(*Call);
  F->setDoesNotAccessMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setSpeculatable();
  return Call;
}

CallInst *createPure(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Args) {
  return callPure(B, instanceName(Name, Result), Result, Args);
}

CallInst *createDefinedPure(IRBuilderBase &B, Function &Model, StringRef Name, StringRef Variant,
                            Type *Result, ArrayRef<Value *> Args,
                            function_ref<Value *(IRBuilderBase &, ArrayRef<Value *>)> Define) {
  CallInst *Call = callPure(B, Prefix + Name + ":" + Variant, Result, Args);
  if (Function *F = calleeOf(*Call); F->isDeclaration()) {
    F->setLinkage(Function::InternalLinkage);
    F->addFnAttr(Attribute::AlwaysInline);
    for (const StringRef Target : {"target-cpu", "target-features"})
      if (Model.hasFnAttribute(Target))
        F->addFnAttr(Model.getFnAttribute(Target));
    IRBuilder<> Inner(BasicBlock::Create(B.getContext(), "entry", F));
    Inner.CreateRet(Define(Inner, SmallVector<Value *>(make_pointer_range(F->args()))));
  }
  return Call;
}

FastMathFlags productFlags() {
  FastMathFlags Flags;
  Flags.setAllowContract();
  Flags.setNoSignedZeros();
  return Flags;
}

FastMathFlags sumFlags() {
  FastMathFlags Flags = productFlags();
  Flags.setAllowReassoc();
  return Flags;
}

Value *createSum(IRBuilderBase &B, Value *X, Value *Y) {
  return createBinary(B, Instruction::FAdd, X, Y, sumFlags());
}

CallInst *createScaleLike(IRBuilderBase &B, const Instruction &Model, Value *Tangent) {
  return createPure(B, operationName(*cast<CallInst>(Model).getCalledOperand()), Tangent->getType(),
                    {Tangent, Model.getOperand(1)});
}

CallInst *createShuffle(IRBuilderBase &B, StringRef Name, ArrayRef<Value *> Args) {
  CallInst *Call = call(B, instanceName(Name, Args[0]->getType()), Args[0]->getType(), Args);
  calleeOf(*Call)->setOnlyAccessesInaccessibleMemory();
  calleeOf(*Call)->setConvergent();
  return Call;
}

CallInst *createShuffleLike(IRBuilderBase &B, const Instruction &Model, Value *V, bool Transposed) {
  SmallVector<Value *> Args(cast<CallInst>(Model).args());
  Args[0] = V;
  return createShuffle(B, isOperation(Model, "shuffle") != Transposed ? "shuffle" : "unshuffle",
                       Args);
}

void createKeep(IRBuilderBase &B, AllocaInst *Local) {
  CallInst *Keep = call(B, instanceName("keep", B.getVoidTy()), B.getVoidTy(), Local);
  Keep->setOnlyAccessesInaccessibleMemory();
  Keep->addFnAttr(Attribute::WillReturn);
}

CallInst *createTape(IRBuilderBase &B) {
  CallInst *Tape = call(B, instanceName("tape", B.getPtrTy()), B.getPtrTy(), {});
  Tape->setOnlyAccessesInaccessibleMemory();
  return Tape;
}

CallInst *createClose(IRBuilderBase &B, Value *Tape) {
  return call(B, instanceName("close", B.getVoidTy()), B.getVoidTy(), Tape);
}

CallInst *createOverlay(IRBuilderBase &B) {
  CallInst *Overlay = callRuntime(B, "overlay_open", {}, B.getPtrTy());
  Overlay->setMetadata("adpass.open", MDNode::get(B.getContext(), {}));
  return Overlay;
}

bool isOpenOverlay(const Instruction *I) { return I->hasMetadata("adpass.open"); }

void createCloseOverlay(IRBuilderBase &B, Instruction &Overlay) {
  Overlay.setMetadata("adpass.open", nullptr);
  callRuntime(B, "overlay_close", &Overlay);
}

CallInst *createReserve(IRBuilderBase &B, Value *Tape, Value *Count, Value *Size) {
  return callRuntime(B, "tape_reserve", {Tape, Count, Size}, B.getPtrTy());
}

CallInst *createDefer(IRBuilderBase &B, Value *Tape, CallBase &Call) {
  CallInst *Later =
      B.CreateCall(Call.getFunctionType(), Call.getCalledOperand(),
                   SmallVector<Value *>(Call.args()), OperandBundleDef(DeferredBundle.str(), Tape));
  Later->setDoesNotThrow();
  return Later;
}

Value *deferredTo(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  const auto Bundle = Call ? Call->getOperandBundle(DeferredBundle) : std::nullopt;
  return Bundle ? Bundle->Inputs[0].get() : nullptr;
}

StringRef operationName(const Value &F) {
  StringRef Name = F.getName();
  return Name.consume_front(Prefix) && Name.contains(':') ? Name.split(':').first : "";
}

bool isOperation(const Value &V, StringRef Name) {
  const auto *Call = dyn_cast<CallBase>(&V);
  return Call && operationName(*Call->getCalledOperand()) == Name;
}

CallInst *callRuntime(IRBuilderBase &B, const Twine &Name, ArrayRef<Value *> Args, Type *Result) {
  return call(B, "__adpass_" + Name, Result ? Result : B.getVoidTy(), Args);
}

CallInst *callCuda(IRBuilderBase &B, const Twine &Name, ArrayRef<Value *> Args) {
  return call(B, Name, B.getInt32Ty(), Args);
}

bool isRuntimeCall(const Value &V, StringRef Start) {
  const auto *Call = dyn_cast<CallBase>(&V);
  StringRef Rest = Call ? Call->getCalledOperand()->getName() : "";
  return Rest.consume_front("__adpass_") && Rest.starts_with(Start);
}

SyncScope::ID shadowScope(LLVMContext &Ctx) { return Ctx.getOrInsertSyncScopeID("adpass"); }

bool isSharedAccess(const Instruction &I) {
  return I.isAtomic() && getAtomicSyncScopeID(&I) == shadowScope(I.getContext());
}

bool isSharedAccess(const Instruction &I, AtomicRMWInst::BinOp Op) {
  const auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  return Atomic && Atomic->getOperation() == Op && isSharedAccess(I);
}

void makePlain(Instruction &Access) {
  auto *Atomic = dyn_cast<AtomicRMWInst>(&Access);
  if (!Atomic)
    return cast<LoadInst>(Access).setAtomic(AtomicOrdering::NotAtomic);
  IRBuilder<> B(Atomic);
  Value *Pointer = Atomic->getPointerOperand(), *New = Atomic->getValOperand();
  Value *Old = B.CreateAlignedLoad(Atomic->getType(), Pointer, Atomic->getAlign());
  B.CreateAlignedStore(Atomic->getOperation() == AtomicRMWInst::FAdd ? createSum(B, Old, New) : New,
                       Pointer, Atomic->getAlign());
  Atomic->replaceAllUsesWith(Old);
  Atomic->eraseFromParent();
}

GlobalVariable *createShadowVariable(GlobalVariable &G) {
  Type *Ty = G.getValueType();
  auto *Shadow = new GlobalVariable(
      *G.getParent(), Ty, false, GlobalValue::InternalLinkage,
      isBlockShared(G) ? UndefValue::get(Ty) : Constant::getNullValue(Ty), "adpass_shadow", nullptr,
      GlobalValue::NotThreadLocal, G.getAddressSpace());
  Shadow->setThreadLocal(!isDevice(*G.getParent()));
  // The shadow of dynamic shared memory has no size either.
  if (isDynamicShared(G)) {
    Shadow->setInitializer(nullptr);
    Shadow->setLinkage(GlobalValue::ExternalLinkage);
  }
  Shadow->setAlignment(std::max(G.getAlign().valueOrOne(), Align(4)));
  Shadow->setMetadata("adpass.shadow", MDNode::get(G.getContext(), {}));
  return Shadow;
}

GlobalVariable *createOwnVariable(Module &M, Type *Ty, const Twine &Name) {
  auto *G =
      new GlobalVariable(M, Ty, false, GlobalValue::InternalLinkage, Constant::getNullValue(Ty),
                         Name, nullptr, GlobalValue::GeneralDynamicTLSModel);
  G->setMetadata("adpass.own", MDNode::get(M.getContext(), {}));
  return G;
}

bool isOwnVariable(const Value *V) {
  const auto *G = dyn_cast_or_null<GlobalVariable>(V);
  return G && (G->hasMetadata("adpass.own") || isShadowVariable(*G));
}

bool isShadowVariable(const GlobalVariable &G) { return G.hasMetadata("adpass.shadow"); }

void markScratch(AllocaInst &Local) {
  Local.setMetadata("adpass.scratch", MDNode::get(Local.getContext(), {}));
}

bool isScratch(const Value &V) {
  return isa<AllocaInst>(V) && cast<AllocaInst>(V).hasMetadata("adpass.scratch");
}

void createJointBarrier(IRBuilderBase &B, Value *Number) {
  B.CreateIntrinsic(BlockBarriers[0][0], {}, Number)
      ->setMetadata("adpass.joint", MDNode::get(B.getContext(), {}));
}

bool isJointBarrier(const Instruction &I) { return I.hasMetadata("adpass.joint"); }

void markRepeatable(Instruction &I) {
  I.setMetadata("adpass.repeatable", MDNode::get(I.getContext(), {}));
}

bool isRepeatable(const Instruction &I) { return I.hasMetadata("adpass.repeatable"); }

static void setNumber(Instruction &I, StringRef Kind, unsigned Number) {
  Constant *C = ConstantInt::get(Type::getInt32Ty(I.getContext()), Number);
  I.setMetadata(Kind, Number ? MDNode::get(I.getContext(), ConstantAsMetadata::get(C)) : nullptr);
}

static unsigned numberOf(const Instruction &I, StringRef Kind) {
  const MDNode *Node = I.getMetadata(Kind);
  return Node ? mdconst::extract<ConstantInt>(Node->getOperand(0))->getZExtValue() : 0;
}

void markSteady(Instruction &I, unsigned Loops) { setNumber(I, "adpass.steady", Loops); }

unsigned steadyLoops(const Instruction &I) { return numberOf(I, "adpass.steady"); }

void markRerun(Instruction &I, Rerun How) {
  setNumber(I, "adpass.rerun", static_cast<unsigned>(How));
}

Rerun markedRerun(const Instruction &I) { return static_cast<Rerun>(numberOf(I, "adpass.rerun")); }

void forgetMarks(Instruction &I) {
  for (const StringRef Kind : {"adpass.repeatable", "adpass.steady", "adpass.rerun"})
    I.setMetadata(Kind, nullptr);
}

} // namespace adpass
