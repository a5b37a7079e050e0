#include "support/IR.h"

#include "support/Halves.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/CodeGen/ExpandReductions.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CheckedArithmetic.h"
#include <numeric>

namespace adpass {

static void addLeaves(Type *Ty, uint64_t Offset, const DataLayout &DL, SmallVectorImpl<Leaf> &Out) {
  auto Repeat = [&](Type *Element, uint64_t Count) {
    for (uint64_t I = 0; I < Count; ++I)
      addLeaves(Element, Offset + I * DL.getTypeAllocSize(Element), DL, Out);
  };
  Ty = unwrapHalf(Ty);
  if (auto *Struct = dyn_cast<StructType>(Ty)) {
    for (auto [I, Field] : enumerate(Struct->elements()))
      addLeaves(Field, Offset + DL.getStructLayout(Struct)->getElementOffset(I), DL, Out);
  } else if (auto *Array = dyn_cast<ArrayType>(Ty)) {
    Repeat(Array->getElementType(), Array->getNumElements());
  } else if (auto *Vector = dyn_cast<FixedVectorType>(Ty)) {
    Repeat(Vector->getElementType(), Vector->getNumElements());
  } else if (Ty->isSized()) {
    Out.push_back({Offset, Ty});
  }
}

SmallVector<Leaf, 2> leaves(Type *Ty, const DataLayout &DL) {
  SmallVector<Leaf, 2> Out;
  addLeaves(Ty, 0, DL, Out);
  return Out;
}

uint64_t sizeOf(Type *Ty, const DataLayout &DL) {
  if (!Ty->isSized())
    return 0;
  return (Ty->isFloatingPointTy() ? DL.getTypeAllocSize(Ty) : DL.getTypeStoreSize(Ty))
      .getKnownMinValue();
}

std::array<Type *, 6> runtimeScalars(LLVMContext &Ctx) {
  return {PointerType::get(Ctx, 0), Type::getFloatTy(Ctx), Type::getDoubleTy(Ctx),
          Type::getX86_FP80Ty(Ctx), Type::getHalfTy(Ctx),  Type::getBFloatTy(Ctx)};
}

std::optional<uint64_t> scalarKind(Type *Ty) {
  for (auto [Kind, Known] : enumerate(runtimeScalars(Ty->getContext())))
    if (Known->getTypeID() == Ty->getTypeID())
      return Kind;
  return std::nullopt;
}

static uint64_t knownFactor(const Value *V, unsigned Depth) {
  using namespace PatternMatch;
  const Value *A, *B;
  const APInt *C;
  if (match(V, m_APInt(C)))
    return C->abs().getLimitedValue();
  if (!Depth--)
    return 1;
  if (match(V, m_ZExtOrSExt(m_Value(A))))
    return knownFactor(A, Depth);
  if (match(V, m_Add(m_Value(A), m_Value(B))) || match(V, m_Sub(m_Value(A), m_Value(B))))
    return std::gcd(knownFactor(A, Depth), knownFactor(B, Depth));
  if (match(V, m_Mul(m_Value(A), m_Value(B))))
    return checkedMulUnsigned(knownFactor(A, Depth), knownFactor(B, Depth)).value_or(1);
  if (match(V, m_Shl(m_Value(A), m_APInt(C))) && C->ult(32))
    return checkedMulUnsigned(knownFactor(A, Depth), uint64_t{1} << C->getZExtValue()).value_or(1);
  return 1;
}

uint64_t knownFactor(const Value *V) { return knownFactor(V, 5); }

StringRef taggedType(const MDNode *Tag) {
  const auto *Type =
      Tag && Tag->getNumOperands() > 1 ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
  const auto *Name =
      Type && Type->getNumOperands() ? dyn_cast<MDString>(Type->getOperand(0)) : nullptr;
  return Name ? Name->getString() : "";
}

bool hasIntegerTag(const Instruction &I) {
  return is_contained({"bool", "_Bool", "short", "int", "long", "long long"},
                      taggedType(I.getMetadata(LLVMContext::MD_tbaa)));
}

bool isExtremum(const Instruction &I) {
  const auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  return Atomic && is_contained({AtomicRMWInst::FMax, AtomicRMWInst::FMin}, Atomic->getOperation());
}

Function *calleeOf(const CallBase &Call) {
  return dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
}

BasicBlock::iterator after(Instruction &I) {
  if (auto *Invoke = dyn_cast<InvokeInst>(&I))
    return Invoke->getNormalDest()->getFirstInsertionPt();
  return isa<PHINode>(I) ? I.getParent()->getFirstInsertionPt() : std::next(I.getIterator());
}

AllocaInst *createLocal(IRBuilderBase &B, Type *Ty, const Twine &Name) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty, nullptr, Name);
}

GlobalVariable *createSharedVariable(Module &M, Type *Ty, const Twine &Name) {
  return new GlobalVariable(M, Ty, false, GlobalValue::InternalLinkage, UndefValue::get(Ty), Name,
                            nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
}

Value *allocatedBytes(IRBuilderBase &B, AllocaInst &Local) {
  return B.CreateMul(B.CreateZExt(Local.getArraySize(), B.getInt64Ty()),
                     B.getInt64(Local.getDataLayout().getTypeAllocSize(Local.getAllocatedType())));
}

ReturnInst *returnOf(Function &F) {
  for (BasicBlock &BB : F)
    if (auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()))
      return Return;
  return nullptr;
}

BlockSet returningBlocks(Function &F) {
  BlockSet Blocks;
  for (BasicBlock &BB : F)
    if (isa<ReturnInst>(BB.getTerminator()))
      insertAll(Blocks, inverse_depth_first(&BB));
  return Blocks;
}

Function *createFunctionLike(Function &Model, FunctionType *Ty, const Twine &Name) {
  Function *F = Function::Create(Ty, GlobalValue::InternalLinkage, Name, Model.getParent());
  // Facts about the model's behaviour don't carry over to a function that does more.
  for (Attribute A : Model.getAttributes().getFnAttrs())
    if (A.isStringAttribute() ||
        is_contained({Attribute::NoUnwind, Attribute::UWTable, Attribute::Convergent,
                      Attribute::MustProgress, Attribute::OptimizeForSize, Attribute::MinSize,
                      Attribute::StrictFP, Attribute::NullPointerIsValid,
                      Attribute::SanitizeAddress, Attribute::SanitizeThread,
                      Attribute::SanitizeMemory},
                     A.getKindAsEnum()))
      F->addFnAttr(A);
  return F;
}

Function *extendSignature(Function &F, Type *Result, ArrayRef<Type *> Extra, const Twine &Name) {
  SmallVector<Type *> Params(F.getFunctionType()->params());
  append_range(Params, Extra);
  return createFunctionLike(F, FunctionType::get(Result, Params, false), Name);
}

void moveBody(Function &From, Function &To, size_t Common) {
  if (From.hasPersonalityFn())
    To.setPersonalityFn(From.getPersonalityFn());
  To.setSubprogram(From.getSubprogram());
  From.setSubprogram(nullptr);
  To.splice(To.end(), &From);
  for (auto [Old, New] : zip(From.args(), To.args())) {
    if (Old.getArgNo() == Common)
      break;
    if (Old.hasNoAliasAttr())
      New.addAttr(Attribute::NoAlias);
    Old.replaceAllUsesWith(&New);
  }
}

CallBase *createCallLike(CallBase &Old, Function *Callee, ArrayRef<Value *> Args) {
  IRBuilder<> B(&Old);
  if (auto *Invoke = dyn_cast<InvokeInst>(&Old))
    return B.CreateInvoke(Callee, Invoke->getNormalDest(), Invoke->getUnwindDest(), Args);
  return B.CreateCall(Callee, Args);
}

SetVector<GlobalValue *> reachableFrom(Function &F) {
  SetVector<Constant *> Seen;
  SetVector<GlobalValue *> Globals;
  auto AddOperands = [&](User &U) {
    for (Value *Operand : U.operand_values())
      if (isa_and_nonnull<GlobalValue, ConstantExpr, ConstantAggregate>(Operand))
        Seen.insert(cast<Constant>(Operand));
  };
  Seen.insert(&F);
  for (unsigned Next = 0; Next < Seen.size(); ++Next) {
    Constant *C = Seen[Next];
    AddOperands(*C);
    if (auto *G = dyn_cast<GlobalValue>(C))
      Globals.insert(G);
    if (auto *Callee = dyn_cast<Function>(C))
      for_each(instructions(Callee), AddOperands);
  }
  return Globals;
}

void eraseFunctions(ArrayRef<Function *> Functions) {
  for (Function *F : Functions)
    F->dropAllReferences();
  for (Function *F : Functions)
    F->eraseFromParent();
}

void runPasses(Function &F, StringRef Pipeline) {
  // These managers have no instrumentation, so nothing is skipped for `optnone`, and no target, so
  // the stages see the same IR everywhere.
  PassBuilder PB;
  // Not every LLVM has a name for this pass.
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "expand-reductions")
          Passes.addPass(ExpandReductionsPass());
        return Name == "expand-reductions";
      });
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PB.registerModuleAnalyses(MAM);
  PB.registerFunctionAnalyses(FAM);
  PB.registerLoopAnalyses(LAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  FunctionPassManager FPM;
  if (Error Unknown = PB.parsePassPipeline(FPM, Pipeline))
    report_fatal_error(std::move(Unknown));
  // LLVM speculates no load in a function that a sanitizer checks.
  const AttributeList Given = F.getAttributes();
  F.addFnAttr(Attribute::SanitizeAddress);
  FPM.run(F, FAM);
  F.setAttributes(Given);
}

} // namespace adpass
