// Both sides of a kernel's entry function: its body, and the kernel that calls its derivative.
//
// A variant takes the kernel's parameters, then the addresses of its variables, and then, for each
// of those in turn:
//
//   forward    a shadow of the same type, if it holds floats or pointers
//   reverse    that shadow, if it holds pointers; and where to add its gradient, if it holds floats

#include "requests/Kernels.h"
#include "support/Operations.h"
#include "support/Options.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

using runtime::Variant;

static bool hasFloats(Type *Ty) { return holds(Ty, &Type::isFloatingPointTy); }
static bool hasPointers(Type *Ty) { return holds(Ty, &Type::isPointerTy); }
static bool isReverse(Variant V) { return V == runtime::Reverse || V == runtime::ReverseApart; }

bool isDeviceVariable(const GlobalVariable &G) {
  return isDevice(*G.getParent()) && !G.isDeclaration() && !isShadowVariable(G) &&
         (G.isExternallyInitialized() ||
          (G.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_GLOBAL && !G.isConstant()));
}

/// Clang packs the type of a class whose tail padding may be reused. It is aligned all the same.
static Type *memberFor(const Argument &Arg) {
  Type *Ty = Arg.hasByValAttr() ? Arg.getParamByValType() : Arg.getType();
  const Align Wanted = std::min(Arg.getParamAlign().valueOrOne(), Align(16));
  if (!Arg.hasByValAttr() || Wanted <= Arg.getParent()->getDataLayout().getABITypeAlign(Ty))
    return Ty;
  return StructType::get(ArrayType::get(IntegerType::get(Arg.getContext(), 8 * Wanted.value()), 0),
                         Ty);
}

KernelParameters::KernelParameters(Function &Kernel) : Kernel(Kernel) {
  SmallVector<Type *> Members;
  for (const Argument &Arg : Kernel.args())
    Members.push_back(memberFor(Arg));
  const SetVector<GlobalValue *> Used = reachableFrom(Kernel);
  for (GlobalVariable &G : Kernel.getParent()->globals())
    if (isDeviceVariable(G) && Used.contains(&G))
      Variables.push_back(&G);
  sort(Variables, [](const Value *A, const Value *B) { return A->getName() < B->getName(); });
  Members.append(Variables.size(), PointerType::get(Kernel.getContext(), 0));
  Struct = StructType::create(Kernel.getContext(), Members, "adpass.parameters");
  copy_if(leaves(Struct, Kernel.getDataLayout()), std::back_inserter(Pointers),
          [](const Leaf &L) { return L.Ty->isPointerTy(); });
}

uint64_t KernelParameters::offsetOf(unsigned Index) const {
  return Kernel.getDataLayout().getStructLayout(Struct)->getElementOffset(Index);
}

static Value *loadLeaf(IRBuilderBase &B, Value *Memory, const Leaf &L) {
  return B.CreateAlignedLoad(L.Ty, byteOffset(B, Memory, L.Offset), alignmentInPrivate(L.Offset));
}

Entry createEntry(const KernelParameters &Params, Variant V) {
  Function &Kernel = Params.Kernel;
  IRBuilder<> B(Kernel.getContext());
  const SmallVector<Type *> Types(1 + Params.Pointers.size(), B.getPtrTy());
  Function *F = createFunctionLike(Kernel, FunctionType::get(B.getVoidTy(), Types, false),
                                   "adpass." + Kernel.getName());
  F->addFnAttr(KernelEntry);
  Entry Root{F, {{true, false, Params.Struct}}, true, isReverse(V)};
  Root.Params.append(Params.Pointers.size(), {true, Root.IsReplay});
  for (auto [Param, Formal] : drop_begin(zip(Root.Params, F->args()))) {
    Param.Optional = true;
    if (V == runtime::ReverseApart)
      Formal.addAttr(Attribute::NoAlias);
  }
  for (auto [Param, Variable] : zip(reverse(Root.Params), reverse(Params.Variables)))
    Param.StandsFor = Variable;

  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  attachSubprogram(*F, F->getName());
  B.SetCurrentDebugLocation(DILocation::get(B.getContext(), 0, 0, F->getSubprogram()));
  SmallVector<Value *> Args;
  unsigned NextPointer = 1;
  const auto Spelled = pointerTypes(Kernel);
  for (const Argument &Arg : Kernel.args()) {
    Type *Ty = Params.Struct->getElementType(Arg.getArgNo());
    const uint64_t Start = Params.offsetOf(Arg.getArgNo());
    AllocaInst *Copy = createLocal(B, Ty);
    Copy->setAlignment(std::max(Copy->getAlign(), Align(16)));
    if (Ty->isPointerTy())
      Root.Params[NextPointer].Pointee = Spelled[Arg.getArgNo()].second;
    for (const Leaf &L : leaves(Ty, Kernel.getDataLayout()))
      B.CreateAlignedStore(L.Ty->isPointerTy()
                               ? F->getArg(NextPointer++)
                               : loadLeaf(B, F->getArg(0), {Start + L.Offset, L.Ty}),
                           byteOffset(B, Copy, L.Offset), alignmentInPrivate(L.Offset));
    Args.push_back(Arg.hasByValAttr() ? static_cast<Value *>(Copy) : B.CreateLoad(Ty, Copy));
  }
  B.CreateCall(&Kernel, Args);
  B.CreateRetVoid();
  return Root;
}

namespace {
/// A parameter of a variant.
struct Formal {
  enum { Primal, Shadow, Gradient } Kind;
  unsigned Member;
};
} // namespace

static SmallVector<Formal> formalsOf(const KernelParameters &Params, Variant V) {
  SmallVector<Formal> Formals;
  for (const unsigned I : seq(Params.Struct->getNumElements()))
    Formals.push_back({Formal::Primal, I});
  for (const unsigned I : seq(Params.Struct->getNumElements())) {
    Type *Ty = Params.Struct->getElementType(I);
    if (hasPointers(Ty) || (hasFloats(Ty) && !isReverse(V)))
      Formals.push_back({Formal::Shadow, I});
    if (hasFloats(Ty) && isReverse(V))
      Formals.push_back({Formal::Gradient, I});
  }
  return Formals;
}

static constexpr StringLiteral VariantKind = "adpass.variant";

std::optional<Variant> variantOf(const Function &F) {
  if (!isKernel(F) || !F.hasFnAttribute(VariantKind))
    return std::nullopt;
  return static_cast<Variant>(F.getFnAttributeAsParsedInteger(VariantKind));
}

static Function *declareVariant(const KernelParameters &Params, Variant V, const Twine &Name) {
  Function &Kernel = Params.Kernel;
  LLVMContext &Ctx = Kernel.getContext();
  SmallVector<Type *> Types;
  SmallVector<AttributeSet> Attributes;
  for (const Formal &P : formalsOf(Params, V)) {
    const bool Same = P.Kind != Formal::Gradient && P.Member < Kernel.arg_size();
    Types.push_back(Same ? Kernel.getArg(P.Member)->getType() : PointerType::get(Ctx, 0));
    AttrBuilder Kept(Ctx);
    for (const auto Kind :
         {Attribute::ByVal, Attribute::Alignment, Attribute::ZExt, Attribute::SExt})
      if (Same && Kernel.hasParamAttribute(P.Member, Kind))
        Kept.addAttribute(Kernel.getParamAttribute(P.Member, Kind));
    if (P.Kind == Formal::Gradient)
      Kept.addAttribute(ByValueGradient);
    Attributes.push_back(AttributeSet::get(Ctx, Kept));
  }
  Function *F =
      createFunctionLike(Kernel, FunctionType::get(Type::getVoidTy(Ctx), Types, false), Name);
  F->setAttributes(AttributeList::get(Ctx, F->getAttributes().getFnAttrs(), {}, Attributes));
  F->setLinkage(Kernel.getLinkage());
  F->setCallingConv(CallingConv::PTX_Kernel);
  // It needs more registers than its primal, and must still take any block that that does.
  F->removeFnAttr("nvvm.minctasm");
  if (!F->hasFnAttribute("nvvm.maxntid") && !F->hasFnAttribute("nvvm.reqntid"))
    F->addFnAttr("nvvm.maxntid", "1024");
  F->addFnAttr(SharedParts, std::to_string(runtime::sharedParts(V)));
  F->addFnAttr(VariantKind, std::to_string(V));
  return F;
}

static void addGradient(IRBuilderBase &B, Value *To, Value *Adjoints, uint64_t Start, Type *Ty) {
  const IRBuilderBase::InsertPointGuard Guard(B);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(To), B.GetInsertPoint(), false));
  for (const Leaf &L : leaves(Ty, B.GetInsertBlock()->getDataLayout()))
    if (L.Ty->isFloatingPointTy())
      B.CreateAtomicRMW(AtomicRMWInst::FAdd, byteOffset(B, To, L.Offset),
                        loadLeaf(B, Adjoints, {Start + L.Offset, L.Ty}), {},
                        AtomicOrdering::Monotonic, shadowScope(B.getContext()));
}

Function *createVariant(const KernelParameters &Params, Variant V, const Twine &Name,
                        Function *Derivative) {
  Function *F = declareVariant(Params, V, Name);
  IRBuilder<> B(BasicBlock::Create(F->getContext(), "entry", F));
  if (!Derivative) {
    callRuntime(B, "fail", B.CreateGlobalString("this derivative of the kernel couldn't be made"));
    B.CreateRetVoid();
    return F;
  }

  const DataLayout &DL = F->getDataLayout();
  const SmallVector<Formal> Formals = formalsOf(Params, V);
  AllocaInst *Memory[] = {createLocal(B, Params.Struct), createLocal(B, Params.Struct)};
  for (AllocaInst *Each : Memory)
    Each->setAlignment(std::max(Each->getAlign(), alignmentInPrivate(0)));
  B.CreateMemSet(Memory[1], B.getInt8(0), sizeOf(Params.Struct, DL), {});
  for (auto [P, Arg] : zip(Formals, F->args()))
    for (const Leaf &L : leaves(Params.Struct->getElementType(P.Member), DL))
      if (P.Kind == Formal::Primal ||
          (P.Kind == Formal::Shadow && (L.Ty->isPointerTy() || !isReverse(V)))) {
        Value *Given = &Arg;
        if (Arg.hasByValAttr())
          Given = B.CreateAlignedLoad(L.Ty, byteOffset(B, &Arg, L.Offset),
                                      commonAlignment(Arg.getParamAlign().valueOrOne(), L.Offset));
        const uint64_t Offset = Params.offsetOf(P.Member) + L.Offset;
        B.CreateAlignedStore(Given, byteOffset(B, Memory[P.Kind], Offset),
                             alignmentInPrivate(Offset));
      }
  SmallVector<Value *> Args{Memory[0]}, Shadows{Memory[1]};
  for (const Leaf &L : Params.Pointers) {
    Value *Primal = Args.emplace_back(loadLeaf(B, Memory[0], L));
    Value *Shadow = loadLeaf(B, Memory[1], L);
    Shadows.push_back(
        B.CreateSelect(B.CreateIsNull(Shadow), createPure(B, "own", L.Ty, Primal), Shadow));
  }
  append_range(Args, Shadows);
  B.CreateCall(Derivative, Args);
  B.SetInsertPoint(B.CreateRetVoid());
  Instruction *Return = &*B.GetInsertPoint();
  for (auto [P, Arg] : zip(Formals, F->args()))
    if (P.Kind == Formal::Gradient) {
      B.SetInsertPoint(Return);
      addGradient(B, &Arg, Memory[1], Params.offsetOf(P.Member),
                  Params.Struct->getElementType(P.Member));
    }
  return F;
}

Function *addLedger(Function &Variant) {
  Function *New = extendSignature(Variant, Variant.getReturnType(),
                                  PointerType::get(Variant.getContext(), 0), "");
  New->setLinkage(Variant.getLinkage());
  New->copyAttributesFrom(&Variant);
  New->takeName(&Variant);
  moveBody(Variant, *New);
  Variant.eraseFromParent();
  return New;
}

void createSettle(Function &Kernel) {
  IRBuilder<> B(Kernel.getContext());
  Function *F =
      Function::Create(FunctionType::get(B.getVoidTy(), B.getPtrTy(), false), Kernel.getLinkage(),
                       variantName(Kernel.getName(), runtime::Settle), Kernel.getParent());
  F->setCallingConv(CallingConv::PTX_Kernel);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  callRuntime(B, "ledger_settle", F->getArg(0));
  B.CreateRetVoid();
}

/// Appends the words of \p Record.
template <class T>
static void append(SmallVectorImpl<Constant *> &To, Type *Word, const T &Record) {
  for (const uint64_t Value : llvm::bit_cast<std::array<uint64_t, sizeof(T) / 8>>(Record))
    To.push_back(ConstantInt::get(Word, Value));
}

void exportSummary(const KernelParameters &Params, const KernelFindings &Found) {
  using runtime::Summary;
  Module &M = *Params.Kernel.getParent();
  const DataLayout &DL = M.getDataLayout();
  Type *Word = Type::getInt64Ty(M.getContext());
  SmallVector<Summary::Float> Floats;
  SmallVector<Constant *> Tail;
  for (auto [I, Ty] : enumerate(Params.Struct->elements())) {
    append(Tail, Word,
           Summary::Parameter{Params.offsetOf(I), sizeOf(Ty, DL), hasPointers(Ty), hasFloats(Ty)});
    for (const Leaf &L : leaves(Ty, DL))
      if (const auto Kind = scalarKind(L.Ty); Kind && L.Ty->isFloatingPointTy())
        Floats.push_back({I, L.Offset, static_cast<runtime::Scalar>(*Kind)});
  }
  const size_t FirstVariable = Params.Pointers.size() - Params.Variables.size();
  for (auto [I, L] : enumerate(Params.Pointers)) {
    GlobalVariable *G = I < FirstVariable ? nullptr : Params.Variables[I - FirstVariable];
    append(Tail, Word,
           Summary::Pointer{L.Offset, Found.Primal[I], Found.Reverse[I], Found.ReverseApart[I],
                            G ? nameHash(G->getName()) : 0,
                            G ? std::max<uint64_t>(sizeOf(G->getValueType(), DL), 1) : 0, nullptr});
    if (G)
      Tail.back() = ConstantExpr::getAddrSpaceCast(G, PointerType::get(M.getContext(), 0));
  }
  for (const Summary::Float &F : Floats)
    append(Tail, Word, F);
  std::string Text = Found.Reason;
  Text.resize(alignTo(Text.size() + 1, 8));
  auto Tallied = [&](Variant V) {
    return M.getFunction(variantName(Params.Kernel.getName(), V))
        ->getFnAttributeAsParsedInteger(TalliedTypes);
  };
  SmallVector<Constant *> Words;
  append(Words, Word,
         Summary{
             sizeof(Summary) + 8 * Tail.size() + Text.size(),
             alignTo(sizeOf(Params.Struct, DL), 16),
             Params.Struct->getNumElements(),
             Params.Pointers.size(),
             Floats.size(),
             Deterministic,
             Found.HasEffects,
             {Tallied(runtime::Forward), Tallied(runtime::Reverse), Tallied(runtime::ReverseApart)},
             Found.Missing});
  append_range(Words, Tail);
  Words.push_back(ConstantDataArray::getString(M.getContext(), Text, false));

  Constant *Contents = ConstantStruct::getAnon(Words);
  new GlobalVariable(M, Contents->getType(), false, Params.Kernel.getLinkage(), Contents,
                     variantName(Params.Kernel.getName(), runtime::NumVariants), nullptr,
                     GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL, true);
}

} // namespace adpass
