// The ABI passes a small struct as one or two scalars. Clang's prologue puts them together again,
//
//   define double @f(double %p.0, double %p.1) {
//     %p = alloca %struct.Pair
//     store double %p.0, ptr %p
//     store double %p.1, ptr (%p + 8)
//
// so parameters that are stored into one variable were one parameter of that variable's type.

#include "requests/Signature.h"

#include "support/Halves.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

static constexpr StringLiteral Remembered = "adpass.parameters";

namespace {
/// The part of a variable that an IR parameter fills.
struct Home {
  Type *Variable = nullptr;
  uint64_t Offset = 0;
};
} // namespace

static Home findHome(Argument &Arg) {
  auto *Store = Arg.hasOneUse() ? dyn_cast<StoreInst>(Arg.user_back()) : nullptr;
  if (!Store || Store->getValueOperand() != &Arg || !Store->getParent()->isEntryBlock())
    return {};
  const DataLayout &DL = Store->getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Store->getPointerOperandType()), 0);
  auto *Local = dyn_cast<AllocaInst>(
      Store->getPointerOperand()->stripAndAccumulateConstantOffsets(DL, Offset, true));
  if (!Local)
    return {};
  // Pieces that would overrun the variable pass through a temporary of a nameless type.
  auto *Struct = dyn_cast<StructType>(Local->getAllocatedType());
  if (Struct && Struct->isLiteral())
    for (User *U : Local->users())
      if (auto *Copy = dyn_cast<MemCpyInst>(U); Copy && Copy->getSource() == Local)
        if (auto *Real = dyn_cast<AllocaInst>(Copy->getDest()))
          return {Real->getAllocatedType(), Offset.getZExtValue()};
  return {Local->getAllocatedType(), Offset.getZExtValue()};
}

static Home homeOf(Argument &Arg) {
  const MDNode *Homes = Arg.getParent()->getMetadata(Remembered);
  if (!Homes)
    return findHome(Arg);
  const auto *Node = cast_or_null<MDNode>(Homes->getOperand(Arg.getArgNo()));
  if (!Node)
    return {};
  return {mdconst::extract<Constant>(Node->getOperand(0))->getType(),
          mdconst::extract<ConstantInt>(Node->getOperand(1))->getZExtValue()};
}

void rememberSignature(Function &F) {
  LLVMContext &Ctx = F.getContext();
  SmallVector<Metadata *> Homes;
  for (Argument &Arg : F.args()) {
    const Home H = homeOf(Arg);
    Metadata *Offset = ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(Ctx), H.Offset));
    Homes.push_back(
        H.Variable
            ? MDNode::get(Ctx, {ConstantAsMetadata::get(PoisonValue::get(H.Variable)), Offset})
            : nullptr);
  }
  F.setMetadata(Remembered, MDNode::get(Ctx, Homes));
}

Type *typeNamed(StringRef Name, LLVMContext &Ctx) {
  if (Type *Number = halfNamed(Name, Ctx))
    return Number;
  for (StringRef Kind : {"struct.", "class."})
    if (auto *Struct = StructType::getTypeByName(Ctx, (Kind + Name).str());
        Struct && Struct->isSized())
      return Struct;
  Name.consume_front("unsigned ");
  return StringSwitch<Type *>(Name)
      .Case("double", Type::getDoubleTy(Ctx))
      .Case("float", Type::getFloatTy(Ctx))
      .Cases(ADPASS_CASES("bool", "_Bool", "short", "int", "long", "long long"),
             Type::getInt8Ty(Ctx))
      .Default(nullptr);
}

/// For each parameter in the debug info of \p F, the name of the type that it points to.
static SmallVector<std::string> pointeesFromDebugInfo(const Function &F) {
  SmallVector<std::string> Names;
  const DISubprogram *SP = F.getSubprogram();
  if (!SP || !SP->getType() || !SP->getType()->getTypeArray().size())
    return Names;
  for (const DIType *Ty : drop_begin(SP->getType()->getTypeArray())) {
    unsigned Pointers = 0;
    StringRef Name; // An anonymous struct goes by its typedef.
    while (const auto *Derived = dyn_cast_or_null<DIDerivedType>(Ty)) {
      Pointers += Ty->getTag() == dwarf::DW_TAG_pointer_type;
      Name = Ty->getName().empty() ? Name : Ty->getName();
      Ty = Derived->getBaseType();
    }
    Name = Ty && !Ty->getName().empty() ? Ty->getName() : Name;
    Names.emplace_back(Ty && Pointers == 1 ? Name : "");
  }
  return Names;
}

SmallVector<std::string> typesFromName(const Function &F) {
  SmallVector<std::string> Names;
  ItaniumPartialDemangler Demangler;
  const std::string Symbol = F.getName().str();
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return Names;
  const std::unique_ptr<char, void (*)(void *)> Text(
      Demangler.getFunctionParameters(nullptr, nullptr), std::free);
  int Depth = 0;
  for (const char C : StringRef(Text.get())) {
    Depth += StringRef("(<").contains(C) - StringRef(")>").contains(C);
    if (Depth == 1 && (C == '(' || C == ','))
      Names.emplace_back();
    else if (Depth > 0)
      Names.back() += C;
  }
  erase(Names, "");
  return Names;
}

/// What unoptimised code indexes the pointer parameter \p Arg as, if that is always one type.
static Type *indexedType(const Argument &Arg) {
  const auto *Store = Arg.hasOneUse() ? dyn_cast<StoreInst>(Arg.user_back()) : nullptr;
  if (!Store || !isa<AllocaInst>(Store->getPointerOperand()))
    return nullptr;
  SmallPtrSet<Type *, 2> Types;
  for (const User *Load : Store->getPointerOperand()->users())
    for (const User *U : Load->users())
      if (const auto *GEP = dyn_cast<GetElementPtrInst>(U))
        Types.insert(GEP->getSourceElementType());
  Type *Only = Types.size() == 1 ? *Types.begin() : nullptr;
  if (Only && unwrapHalf(Only) != Only)
    return leaves(Only, Store->getDataLayout()).front().Ty;
  return Only && (Only->isFloatingPointTy() || Only->isStructTy()) ? Only : nullptr;
}

/// Adds what the source's spelling of the types tells.
static void readSourceTypes(const Function &F, Signature &Sig) {
  if (const auto Names = pointeesFromDebugInfo(F); Names.size() == Sig.Params.size())
    for (auto [P, Name] : zip(Sig.Params, Names))
      P.Pointee = P.Pointee ? P.Pointee : typeNamed(Name, F.getContext());
  const auto Types = typesFromName(F);
  Sig.NumEmpty = Types.size() > Sig.Params.size() ? Types.size() - Sig.Params.size() : 0;
  if (Types.size() != Sig.Params.size())
    return;
  for (auto [P, Spelling] : zip(Sig.Params, Types)) {
    StringRef Name = StringRef(Spelling).trim();
    P.Indirect = P.Ty->isPointerTy() &&
                 Name.substr(Name.rfind('>') + 1).find_first_of("*&()") == StringRef::npos &&
                 !Name.contains("nullptr");
    if (!P.Pointee && (Name.consume_back("*") || Name.consume_back("&"))) {
      Name.consume_back(" const");
      P.Pointee = typeNamed(Name, F.getContext());
    }
  }
}

/// The struct that \p F returns packed into an integer, if it does.
static Type *packedResult(Function &F) {
  const ReturnInst *Return = F.getReturnType()->isIntegerTy() ? returnOf(F) : nullptr;
  const auto *Load = Return ? dyn_cast<LoadInst>(Return->getReturnValue()) : nullptr;
  const auto *Local =
      Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()->stripPointerCasts()) : nullptr;
  return Local && Local->getAllocatedType()->isStructTy() ? Local->getAllocatedType() : nullptr;
}

Signature signatureOf(Function &F) {
  Signature Sig;
  if (!F.getReturnType()->isVoidTy())
    Sig.Result = unwrapHalf(packedResult(F) ? packedResult(F) : F.getReturnType());
  // Clang promises that a scalar parameter is defined, but not that a piece of a struct is.
  const bool FromClang = !F.isDeclaration() && F.getParent()->getNamedMetadata("llvm.ident");
  bool AfterLoosePiece = false;
  for (Argument &Arg : F.args()) {
    const Home H = homeOf(Arg);
    const bool LoosePiece = FromClang && !H.Variable && !Arg.hasAttribute(Attribute::NoUndef) &&
                            !Arg.hasPointeeInMemoryValueAttr();
    Sig.Ambiguous |= LoosePiece && std::exchange(AfterLoosePiece, LoosePiece);
    if (Arg.hasStructRetAttr())
      Sig.Result = Arg.getParamStructRetType();
    else if (Arg.hasByValAttr())
      Sig.Params.push_back({Arg.getParamByValType(), {}});
    else if (H.Offset && !Sig.Params.empty() && Sig.Params.back().Ty == H.Variable)
      Sig.Params.back().Pieces.push_back({H.Offset, Arg.getType()});
    else if (H.Variable && !H.Variable->isArrayTy() && !H.Variable->isIntOrPtrTy() &&
             (!H.Offset || !Arg.hasAttribute(Attribute::NoUndef)))
      Sig.Params.push_back({H.Variable, {{H.Offset, Arg.getType()}}});
    else
      Sig.Params.push_back({Arg.getType(), {{0, Arg.getType()}}, indexedType(Arg)});
    AfterLoosePiece = LoosePiece;
  }

  readSourceTypes(F, Sig);
  return Sig;
}

Type *inMemory(Type *Ty) {
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty); Vector && Ty->getPrimitiveSizeInBits() == 64)
    return ArrayType::get(Vector->getElementType(), Vector->getNumElements());
  auto *Struct = dyn_cast<StructType>(Ty);
  if (!Struct || !Struct->isLiteral())
    return Ty;
  return StructType::get(Ty->getContext(), map_to_vector(Struct->elements(), inMemory));
}

bool sameShape(Type *Have, Type *Want, const DataLayout &DL) {
  auto Covered = [&](Type *From, Type *To) {
    const auto Parts = leaves(To, DL);
    return all_of(leaves(From, DL), [&](Leaf L) {
      return !L.Ty->isFloatingPointTy() || any_of(Parts, [&](Leaf P) {
        if (P.Ty->isIntegerTy(64) && L.Ty->isFloatTy() && holds(From, &Type::isIntegerTy))
          return L.Offset - P.Offset < 8;
        if (P.Ty->isIntegerTy() && L.Ty->is16bitFPTy())
          return L.Offset - P.Offset < sizeOf(P.Ty, DL);
        return P.Offset == L.Offset && P.Ty == L.Ty;
      });
    });
  };
  return Covered(Have, Want) && Covered(Want, Have) &&
         alignTo(sizeOf(Have, DL), 8) == alignTo(sizeOf(Want, DL), 8);
}

CallInst *createCall(IRBuilderBase &B, Function &Callee, const Signature &Sig,
                     ArrayRef<Value *> Given, Value *Result) {
  SmallVector<Value *> Args;
  if (Callee.hasStructRetAttr())
    Args.push_back(Result);
  for (auto [P, V] : zip_equal(Sig.Params, Given))
    if (P.isDirect() || P.Pieces.empty())
      Args.push_back(B.CreateBitOrPointerCast(V, Callee.getArg(Args.size())->getType()));
    else
      for (const Leaf &Piece : P.Pieces)
        Args.push_back(B.CreateAlignedLoad(Piece.Ty, byteOffset(B, V, Piece.Offset),
                                           alignmentInPrivate(Piece.Offset)));
  CallInst *Call = B.CreateCall(&Callee, Args);
  Call->setCallingConv(Callee.getCallingConv());
  Call->setAttributes(Callee.getAttributes().removeFnAttributes(B.getContext()));
  if (!Call->getType()->isVoidTy())
    B.CreateStore(Call, Result);
  return Call;
}

AllocaInst *createPrivate(IRBuilderBase &B, Type *Ty) {
  const uint64_t Size = B.GetInsertBlock()->getDataLayout().getTypeAllocSize(Ty);
  Type *Padding = ArrayType::get(B.getInt8Ty(), offsetToAlignment(Size, Align(8)));
  AllocaInst *Memory = createLocal(B, StructType::get(Ty, Padding));
  Memory->setAlignment(std::max(Memory->getAlign(), alignmentInPrivate(0)));
  return Memory;
}

Type *resultType(const CallBase &Call) {
  if (Call.hasStructRetAttr())
    return Call.getParamStructRetType(0);
  return Call.getType()->isVoidTy() ? nullptr : Call.getType();
}

bool holds(Type *Ty, bool (Type::*Is)() const) {
  Ty = unwrapHalf(Ty);
  return (Ty->*Is)() || any_of(Ty->subtypes(), [&](Type *Part) { return holds(Part, Is); });
}

} // namespace adpass
