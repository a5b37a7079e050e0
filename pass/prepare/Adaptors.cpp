// For `double f(double a, double *p, int n)`, with a rule for reverse mode:
//
//   wrapper(a, p, n)                           *A = a; primal(a, A, p, n, R); return *R
//   primal(a, A, p, n, R)                      *R = f(a, p, n)
//   first(a, A, p, n, R, dA, dp, dR)           tape, *R = augmented(a, p, dp, n); return tape
//   second(a, A, p, n, R, dA, dp, dR, tape)    *dA += reverse(a, p, dp, n, *dR, tape); *dR = 0
//
// The value `a` is passed beside its memory, since A is reused long before the reverse sweep.

#include "prepare/Adaptors.h"

#include "prepare/Accesses.h"
#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace adpass {

static bool hasFloats(Type *Ty) { return Ty && holds(Ty, &Type::isFloatingPointTy); }

static Argument &argumentOf(Function &F, const Signature &Sig, size_t Index) {
  unsigned Number = F.hasStructRetAttr();
  for (const Parameter &P : ArrayRef(Sig.Params).take_front(Index))
    Number += std::max<size_t>(P.Pieces.size(), 1);
  return *F.getArg(Number);
}

namespace {
/// A parameter of the function, or its result.
struct Item {
  Type *Ty;
  unsigned Access = 0;
  /// Where the adaptors have it, its private memory, and its shadow.
  unsigned Value = 0, Memory = 0, Shadow = 0;

  bool isPointer() const { return Ty->isPointerTy(); }
  bool has(CustomCall::Access Wanted) const { return Access & Wanted; }
};

class Builder {
public:
  Builder(Function &F, Mode Direction)
      : F(F), Forward(Direction == Mode::Forward), DL(F.getDataLayout()), Sig(signatureOf(F)),
        Rule(ruleOf(F, Forward ? ForwardRule : ReverseRule)),
        RuleSigs(map_to_vector<2>(Rule, [](Function *Part) { return signatureOf(*Part); })),
        Result{Sig.Result}, B(F.getContext()) {}

  /// Finds what the rule's parts return, and gives what is wrong with it, or "".
  std::string match();
  Function *build(SmallVectorImpl<Function *> &Adaptors);

private:
  bool isFollowedByShadow(Type *Ty) const {
    return Ty->isPointerTy() || (Forward && hasFloats(Ty));
  }
  bool takes(const Signature &Given, ArrayRef<Type *> Wanted) const;
  std::string matchForward();
  std::string matchReverse(SmallVectorImpl<Type *> &Wanted);
  StructType *resultAs(unsigned Part, ArrayRef<Type *> Fields) const;
  void layOut();

  Function *begin(Type *Returned, ArrayRef<Type *> Params, StringRef Part);
  Value *at(unsigned Operand) const { return B.GetInsertBlock()->getParent()->getArg(Operand); }
  Value *given(const Item &Param);
  Value *standIn(const Item &Param, SmallVectorImpl<Value *> &Overlays);
  Value *callRule(unsigned Part, ArrayRef<Value *> Last);
  void copy(Value *To, Value *From, Type *Ty) {
    const Align Both = DL.getABITypeAlign(Ty);
    B.CreateMemCpy(To, Both, From, Both, sizeOf(Ty, DL));
  }
  void callPrimal();
  void defineFirst();
  void defineSecond();
  void defineWrapper(Function &Primal);

  Function &F;
  const bool Forward;
  const DataLayout &DL;
  const Signature Sig;
  const SmallVector<Function *, 2> Rule;
  const SmallVector<Signature, 2> RuleSigs;
  SmallVector<Item> Params;
  Item Result;
  Type *Tape = nullptr;
  StructType *Returned = nullptr, *Gradients = nullptr; ///< By the first part, and by the second.
  SmallVector<Type *> Operands;
  SmallVector<unsigned> Accesses;
  IRBuilder<> B;
};
} // namespace

bool Builder::takes(const Signature &Given, ArrayRef<Type *> Wanted) const {
  return !Given.Ambiguous && equal(Given.Params, Wanted, [&](const Parameter &P, Type *Ty) {
    return Ty->isIntOrPtrTy() || P.isDirect() ? P.Ty == Ty : sameShape(P.Ty, Ty, DL);
  });
}

/// The struct of \p Fields, if a \p Part of the rule returns that; or else null.
StructType *Builder::resultAs(unsigned Part, ArrayRef<Type *> Fields) const {
  StructType *Wanted = StructType::get(F.getContext(), Fields);
  Type *Given = RuleSigs[Part].Result;
  return Fields.empty() || (Given && sameShape(Wanted, inMemory(Given), DL)) ? Wanted : nullptr;
}

std::string Builder::match() {
  SmallVector<Type *> Wanted;
  for (const Parameter &P : Sig.Params) {
    if (!P.isDirect() && holds(P.Ty, &Type::isPointerTy))
      return "it takes a struct with pointers by value; pass the struct's address";
    Wanted.append(1 + isFollowedByShadow(P.Ty), P.Ty);
  }
  if (F.isVarArg() || Sig.Ambiguous || (Sig.Result && holds(Sig.Result, &Type::isPointerTy)))
    return "it is variadic or returns a pointer; give it fixed parameters, and an array to fill";
  if (!takes(RuleSigs[0], Wanted))
    return quote(*Rule[0]) + " must take the same parameters, each " +
           (Forward ? "pointer and floating one followed by its tangent"
                    : "pointer followed by its shadow");
  return Forward ? matchForward() : matchReverse(Wanted);
}

std::string Builder::matchForward() {
  if (!Sig.Result)
    return "";
  Type *Value = inMemory(Sig.Result);
  Returned = resultAs(0, Value);
  // The function is then called too, for its value.
  for (size_t Index = 0, InRule = 0; Returned && hasFloats(Value) && Index < Sig.Params.size();
       ++Index) {
    Type *Ty = Sig.Params[Index].Ty;
    if (Ty->isPointerTy() && !F.isDeclaration() &&
        accessesThrough(argumentOf(*Rule[0], RuleSigs[0], InRule)) ==
            (CustomCall::Reads | CustomCall::Writes))
      return quote(*Rule[0]) +
             " works in place, so it must return a struct of the value and the tangent";
    InRule += 1 + isFollowedByShadow(Ty);
  }
  if (!Returned && hasFloats(Value))
    Returned = resultAs(0, {Value, Value});
  return Returned ? ""
                  : quote(*Rule[0]) + " must return the tangent, or a struct of the value and that";
}

/// The first part takes \p Wanted.
std::string Builder::matchReverse(SmallVectorImpl<Type *> &Wanted) {
  SmallVector<Type *> Floats;
  copy_if(Wanted, std::back_inserter(Floats), hasFloats);
  Type *Value = Sig.Result ? inMemory(Sig.Result) : nullptr;
  if (hasFloats(Value))
    Wanted.push_back(Value);
  if (RuleSigs[1].Params.size() == Wanted.size() + 1) {
    Tape = RuleSigs[1].Params.back().Ty;
    Wanted.push_back(Tape);
  }
  if (!takes(RuleSigs[1], Wanted))
    return quote(*Rule[1]) + " must take the parameters of " + quote(*Rule[0]) +
           (hasFloats(Value) ? ", the seed" : "") + " and the tape";
  Gradients = resultAs(1, Floats);
  if (!Gradients)
    return quote(*Rule[1]) + " must return the gradients of the floating parameters, in order";
  SmallVector<Type *> Fields{Tape, Value};
  erase(Fields, nullptr);
  Returned = resultAs(0, Fields);
  // A tape that nothing takes may be returned all the same.
  if (!Returned && !Tape)
    Returned = resultAs(0, {B.getPtrTy(), Value});
  return Returned ? ""
                  : quote(*Rule[0]) +
                        " must return the tape, in a struct with the value if there is one";
}

/// Finds the accesses to each parameter, and its places among the operands.
void Builder::layOut() {
  auto Add = [&](Type *Ty, unsigned Access) {
    Operands.push_back(Ty);
    Accesses.push_back(Access);
    return Operands.size() - 1;
  };
  auto Private = [](Type *Ty) {
    return CustomCall::IsPrivate | hasFloats(Ty) * CustomCall::HasShadow;
  };
  size_t InRule = 0;
  for (auto [Index, P] : enumerate(Sig.Params)) {
    auto Through = [&](unsigned Part, unsigned Later) {
      return accessesThrough(argumentOf(*Rule[Part], RuleSigs[Part], InRule + Later));
    };
    Item &Param = Params.emplace_back(Item{P.Ty});
    if (Param.isPointer()) {
      Param.Access = Through(0, 0) | accessesThrough(argumentOf(F, Sig, Index));
      if (const unsigned OfShadow = Through(0, 1) | Through(!Forward, 1))
        Param.Access |= CustomCall::HasShadow | (OfShadow & CustomCall::Follows) |
                        (Forward ? OfShadow & CustomCall::Writes : 0);
      if (!Forward && Through(1, 0) & CustomCall::Reads)
        Param.Access |= CustomCall::ReadsLate;
    }
    Param.Value = Add(P.Ty, Param.Access);
    if (hasFloats(P.Ty))
      Param.Memory = Add(B.getPtrTy(), Param.Access = Private(P.Ty) | CustomCall::Reads);
    InRule += 1 + isFollowedByShadow(P.Ty);
  }
  if (Result.Ty)
    Result.Memory = Add(B.getPtrTy(), Result.Access = Private(Result.Ty) | CustomCall::Writes);
  for (Item &Each : concat<Item>(Params, MutableArrayRef(Result)))
    if (Each.has(CustomCall::HasShadow))
      Each.Shadow = Add(B.getPtrTy(), 0);
}

Function *Builder::begin(Type *Returned, ArrayRef<Type *> Params, StringRef Part) {
  Function *New = createFunctionLike(*Rule[0], FunctionType::get(Returned, Params, false),
                                     "adpass." + F.getName() + "." + Part);
  New->removeFnAttr(Detached);
  New->addFnAttr(CustomCall::RuleOf, F.getName());
  if (!F.doesNotThrow())
    New->removeFnAttr(Attribute::NoUnwind);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", New));
  return New;
}

/// \p Param as createCall wants it.
Value *Builder::given(const Item &Param) {
  if (Param.Ty->isIntOrPtrTy())
    return at(Param.Value);
  Value *Memory = createPrivate(B, Param.Ty);
  B.CreateStore(at(Param.Value), Memory);
  return Memory;
}

/// The shadow of \p Param. Constant memory has none, so a rule is given zeros that it may write to.
Value *Builder::standIn(const Item &Param, SmallVectorImpl<Value *> &Overlays) {
  Value *Primal = at(Param.Value), *Shadow = at(Param.Shadow);
  Value *IsConstant = B.CreateAnd(B.CreateICmpEQ(Shadow, Primal), B.CreateIsNotNull(Primal));
  BasicBlock *Before = B.GetInsertBlock();
  auto *Then = BasicBlock::Create(B.getContext(), "constant", Before->getParent());
  auto *After = BasicBlock::Create(B.getContext(), "call", Before->getParent());
  B.CreateCondBr(IsConstant, Then, After);
  B.SetInsertPoint(Then);
  if (isDevice(*F.getParent())) {
    callRuntime(B, "fail",
                B.CreateGlobalString("the rule for " + quote(F) +
                                     " is given constant memory; pass that with a shadow"));
    B.CreateBr(After);
    B.SetInsertPoint(After);
    return Shadow;
  }
  Value *Overlay = callRuntime(B, "overlay_open", {}, B.getPtrTy());
  Value *Zeros = createPure(B, "overlay", B.getPtrTy(), {Overlay, Primal});
  B.CreateBr(After);
  B.SetInsertPoint(After);
  auto Merge = [&](Value *Usual, Value *ForConstant) {
    PHINode *Phi = B.CreatePHI(B.getPtrTy(), 2);
    Phi->addIncoming(Usual, Before);
    Phi->addIncoming(ForConstant, Then);
    return Phi;
  };
  Overlays.push_back(Merge(Constant::getNullValue(B.getPtrTy()), Overlay));
  return Merge(Shadow, Zeros);
}

/// Calls a \p Part of the rule, and returns the memory that has its result.
Value *Builder::callRule(unsigned Part, ArrayRef<Value *> Last) {
  SmallVector<Value *> Args, Overlays;
  for (const Item &Param : Params) {
    Args.push_back(given(Param));
    if (!isFollowedByShadow(Param.Ty))
      continue;
    if (!Param.isPointer())
      Args.push_back(at(Param.Shadow));
    else if (Param.has(CustomCall::HasShadow) &&
             accessesThrough(argumentOf(*Rule[Part], RuleSigs[Part], Args.size())))
      Args.push_back(standIn(Param, Overlays));
    else
      Args.push_back(Args.back());
  }
  append_range(Args, Last);
  Type *Ty = RuleSigs[Part].Result;
  Value *Memory = Ty ? createPrivate(B, Ty) : nullptr;
  createCall(B, *Rule[Part], RuleSigs[Part], Args, Memory);
  for (Value *Overlay : Overlays)
    callRuntime(B, "overlay_close", Overlay);
  return Memory;
}

void Builder::callPrimal() {
  createCall(B, F, Sig, map_to_vector(Params, [&](const Item &Param) { return given(Param); }),
             Result.Ty ? at(Result.Memory) : nullptr);
}

void Builder::defineFirst() {
  Value *Memory = callRule(0, {});
  auto Deliver = [&](unsigned Field, unsigned Operand) {
    copy(at(Operand), B.CreateStructGEP(Returned, Memory, Field), Returned->getElementType(Field));
  };
  const unsigned Last = Result.Ty ? Returned->getNumElements() - 1 : 0;
  if (Forward && hasFloats(Result.Ty)) {
    Deliver(Last, Result.Shadow);
    if (Last)
      Deliver(0, Result.Memory);
    else
      callPrimal();
  } else if (Result.Ty) {
    Deliver(Last, Result.Memory);
  }
  B.CreateRet(Tape ? B.CreateLoad(Tape, Memory) : nullptr);
}

void Builder::defineSecond() {
  SmallVector<Value *> Last;
  if (hasFloats(Result.Ty))
    Last.push_back(at(Result.Shadow));
  if (Tape)
    Last.push_back(given({Tape, 0, static_cast<unsigned>(Operands.size())}));
  Value *Memory = callRule(1, Last);
  unsigned Field = 0;
  for (const Item &Param : Params) {
    Value *Gradient = hasFloats(Param.Ty) ? B.CreateStructGEP(Gradients, Memory, Field++) : nullptr;
    for (const Leaf &L : leaves(Param.Ty, DL))
      if (L.Ty->isFloatingPointTy()) {
        Value *Sum = byteOffset(B, at(Param.Shadow), L.Offset);
        Value *Term = B.CreateLoad(L.Ty, byteOffset(B, Gradient, L.Offset));
        B.CreateStore(createSum(B, B.CreateLoad(L.Ty, Sum), Term), Sum);
      }
  }
  if (hasFloats(Result.Ty))
    B.CreateMemSet(at(Result.Shadow), B.getInt8(0), sizeOf(Result.Ty, DL), {});
  B.CreateRetVoid();
}

void Builder::defineWrapper(Function &Primal) {
  SmallVector<Value *> Args;
  unsigned Next = F.hasStructRetAttr();
  for (const Parameter &P : Sig.Params) {
    if (P.isDirect()) {
      Args.push_back(at(Next++));
      continue;
    }
    Value *Memory = createPrivate(B, P.Ty);
    if (P.Pieces.empty())
      copy(Memory, at(Next++), P.Ty);
    for (const Leaf &Piece : P.Pieces)
      B.CreateAlignedStore(at(Next++), byteOffset(B, Memory, Piece.Offset),
                           alignmentInPrivate(Piece.Offset));
    Args.push_back(B.CreateLoad(P.Ty, Memory));
    if (hasFloats(P.Ty))
      Args.push_back(Memory);
  }
  if (Result.Ty)
    Args.push_back(createPrivate(B, Result.Ty));
  CustomCall::mark(*B.CreateCall(&Primal, Args), ArrayRef(Accesses).take_front(Args.size()));
  if (F.hasStructRetAttr())
    copy(at(0), Args.back(), Result.Ty);
  Type *Ty = F.getReturnType();
  B.CreateRet(Ty->isVoidTy() ? nullptr : B.CreateLoad(Ty, Args.back()));
}

Function *Builder::build(SmallVectorImpl<Function *> &Adaptors) {
  layOut();
  const size_t Shadows = count_if(Accesses, [](unsigned A) { return A & CustomCall::HasShadow; });
  SmallVector<Function *> Parts{begin(Tape ? Tape : B.getVoidTy(), Operands, "first")};
  defineFirst();
  if (!Forward) {
    SmallVector<Type *> WithTape(Operands);
    WithTape.append(Tape != nullptr, Tape);
    Parts.push_back(begin(B.getVoidTy(), WithTape, "second"));
    defineSecond();
  }
  Function *Primal = begin(B.getVoidTy(), ArrayRef(Operands).drop_back(Shadows), "primal");
  callPrimal();
  B.CreateRetVoid();
  append_range(Adaptors, Parts);
  Adaptors.push_back(Primal);
  Function *Wrapper = begin(F.getReturnType(), F.getFunctionType()->params(), "wrapper");
  defineWrapper(*Primal);
  for (Function *Each : {Wrapper, Primal, Parts[0]})
    setRule(*Each, CustomCall::Halves, Parts);
  return Wrapper;
}

Expected<Function *> wrapForRule(Function &F, Mode Direction,
                                 SmallVectorImpl<Function *> &Adaptors) {
  Builder Parts(F, Direction);
  if (const std::string Problem = Parts.match(); !Problem.empty())
    return createStringError(Problem);
  return Parts.build(Adaptors);
}

} // namespace adpass
