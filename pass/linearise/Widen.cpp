// Several directions at once. The primal and its partials are computed once; a tangent becomes a
// vector with a lane for each direction, and all that handles a shadow is repeated for each lane.
//
//   %dx = load %dp                %dx = <load %dp0, load %dp1>
//   %dy = scale %dx, %a     =>    %dy = scale <2 x double> %dx, %a
//   store %dy, %dq                store %dy[0], %dq0;  store %dy[1], %dq1

#include "linearise/Steps.h"
#include "support/Operations.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace adpass {

/// What a tangent or a shadow pointer turns into, as parameters or as members of a result.
static SmallVector<Type *> wideTypes(ArrayRef<Type *> Narrow, unsigned Width) {
  SmallVector<Type *> Wide;
  for (Type *Ty : Narrow)
    Ty->isPointerTy() ? Wide.append(Width, Ty) : Wide.push_back(FixedVectorType::get(Ty, Width));
  return Wide;
}

static Function *declareWide(const LinearFunction &L, unsigned Width) {
  const ArrayRef<Type *> Old = L.F->getFunctionType()->params();
  SmallVector<Type *> Params(Old.take_front(L.NumPrimal));
  append_range(Params, wideTypes(Old.drop_front(L.NumPrimal), Width));
  Type *Result = L.F->getReturnType();
  if (L.PacksResult) {
    SmallVector<Type *> Members = wideTypes(Result->subtypes().drop_front(), Width);
    Members.insert(Members.begin(), Result->getContainedType(0));
    Result = StructType::get(L.F->getContext(), Members);
  }
  return createFunctionLike(*L.F, FunctionType::get(Result, Params, false),
                            L.F->getName() + ".wide");
}

/// The member \p Index of a struct that was put together member by member.
static Value *memberOf(Value *Struct, unsigned Index) {
  while (auto *Insert = dyn_cast<InsertValueInst>(Struct)) {
    if (Insert->getIndices()[0] == Index)
      return Insert->getInsertedValueOperand();
    Struct = Insert->getAggregateOperand();
  }
  return cast<Constant>(Struct)->getAggregateElement(Index);
}

namespace {
struct WideFunction {
  Function *F;
  unsigned NumPrimal;
};

class Widener {
public:
  Widener(LinearFunction &L, const DenseMap<const Function *, WideFunction> &Functions,
          MutableArrayRef<ValueToValueMapTy> Variables)
      : L(L), Functions(Functions), Variables(Variables), Width(Variables.size()),
        B(L.F->getContext()) {}
  void run();

private:
  using Values = SmallVector<Value *, 4>;

  bool isPrimalResult(const Value &V) const;
  Value *inLane(Value *V, unsigned Lane) {
    return isa<Constant>(V) ? MapValue(V, Variables[Lane]) : V;
  }
  void findWide();
  Value *step(Value *V, Step::KindTy Kind);
  Values parts(Value *V);
  Values lanes(Value *V);
  Value *gather(ArrayRef<Value *> Lanes);
  void replicate(Instruction &I);
  void widenCall(CallBase &Call);
  void widenResult(ExtractValueInst &Member);
  void widenReturn(ReturnInst &Return);
  void widen(Instruction &I);

  LinearFunction &L;
  const DenseMap<const Function *, WideFunction> &Functions;
  MutableArrayRef<ValueToValueMapTy> Variables; ///< The shadow variables of each lane.
  const unsigned Width;
  IRBuilder<> B;
  SetVector<Value *> Wide;
  DenseMap<Value *, Values> Parts; ///< A tangent's vector, or anything else's lanes.
};
} // namespace

/// Whether \p V is the primal's value, though it comes from a linear call.
bool Widener::isPrimalResult(const Value &V) const {
  if (const auto *Member = dyn_cast<ExtractValueInst>(&V))
    return Member->getIndices()[0] == 0;
  const Function *Callee = isa<CallBase>(V) ? calleeOf(cast<CallBase>(V)) : nullptr;
  return Functions.contains(Callee) && Functions.lookup(Callee).F->getReturnType() == V.getType();
}

/// Finds what differs between directions.
void Widener::findWide() {
  insertAll(Wide, make_pointer_range(drop_begin(L.F->args(), L.NumPrimal)));
  for (Instruction *I : L.Added)
    if (L.Steps.contains(I) || I->mayHaveSideEffects() ||
        any_of(I->operands(), [&](Value *V) { return inLane(V, 1) != V; }) ||
        isa<AllocaInst, InsertValueInst, ReturnInst>(I))
      Wide.insert(I);
  for (unsigned Next = 0; Next < Wide.size(); ++Next)
    for (User *U : Wide[Next]->users())
      if (!isPrimalResult(*Wide[Next]))
        Wide.insert(U);
}

Value *Widener::step(Value *V, Step::KindTy Kind) {
  if (auto *I = dyn_cast<Instruction>(V))
    L.Steps[I] = {Kind};
  return V;
}

Widener::Values Widener::parts(Value *V) {
  if (Wide.contains(V))
    return Parts.lookup(V);
  if (V->getType()->isFloatingPointTy())
    return {ConstantVector::getSplat(ElementCount::getFixed(Width), cast<Constant>(V))};
  return lanes(V);
}

Widener::Values Widener::lanes(Value *V) {
  if (!Wide.contains(V))
    return map_to_vector<4>(seq(Width), [&](unsigned Lane) { return inLane(V, Lane); });
  if (!V->getType()->isFloatingPointTy())
    return parts(V);
  // With a copy to themselves, the lanes' adjoints make up one vector, which is then added whole.
  Value *Vector = parts(V)[0];
  Value *Copy = step(B.Insert(new BitCastInst(Vector, Vector->getType())), Step::Cast);
  Values Lanes;
  for (unsigned Lane = 0; Lane < Width; ++Lane)
    Lanes.push_back(step(B.CreateExtractElement(Copy, Lane), Step::Extract));
  return Lanes;
}

Value *Widener::gather(ArrayRef<Value *> Lanes) {
  Value *Vector = PoisonValue::get(FixedVectorType::get(Lanes[0]->getType(), Width));
  for (auto [Lane, V] : enumerate(Lanes)) {
    Vector = B.CreateInsertElement(Vector, V, Lane);
    if (V->getType()->isFloatingPointTy())
      step(Vector, Step::Insert);
  }
  return Vector;
}

void Widener::replicate(Instruction &I) {
  SmallVector<Values> Operands;
  for (Value *Operand : I.operand_values())
    Operands.push_back(lanes(Operand));
  Values Copies;
  for (unsigned Lane = 0; Lane < Width; ++Lane) {
    auto *Invoke = Lane + 1 < Width ? dyn_cast<InvokeInst>(&I) : nullptr;
    Instruction *Copy = B.Insert(Invoke ? createCallMatchingInvoke(Invoke) : I.clone());
    Copies.push_back(Copy);
    for (auto [Operand, Lanes] :
         zip(Invoke ? cast<CallInst>(Copy)->args() : Copy->operands(), Operands))
      Operand.set(Lanes[Lane]);
    if (!L.Steps.contains(&I))
      continue;
    Step S = L.Steps.lookup(&I);
    if (S.Bytes)
      for (WeakTrackingVH *V : {&S.Bytes->Dest, &S.Bytes->Source, &S.Bytes->Bytes})
        *V = parts(*V)[Lane];
    L.Steps[Copy] = S;
  }
  Parts[&I] = I.getType()->isFloatingPointTy() && !I.use_empty() ? Values{gather(Copies)} : Copies;
}

void Widener::widenCall(CallBase &Call) {
  const WideFunction Callee = Functions.lookup(calleeOf(Call));
  SmallVector<Value *> Args(Call.arg_begin(), Call.arg_begin() + Callee.NumPrimal);
  for (Value *Arg : drop_begin(Call.args(), Callee.NumPrimal))
    append_range(Args, parts(Arg));
  Value *New = step(createCallLike(Call, Callee.F, Args), Step::Call);
  if (New->getType() == Call.getType())
    Call.replaceAllUsesWith(New);
  else
    Parts[&Call] = {New};
}

/// \p Member is one of what a linear function returned.
void Widener::widenResult(ExtractValueInst &Member) {
  Value *Call = Member.getAggregateOperand(), *New = Parts.lookup(Call)[0];
  const unsigned Index = Member.getIndices()[0];
  if (!Index)
    return Member.replaceAllUsesWith(B.CreateExtractValue(New, 0));
  const unsigned First =
      1 + wideTypes(Call->getType()->subtypes().slice(1, Index - 1), Width).size();
  if (!Member.getType()->isPointerTy())
    Parts[&Member] = {step(B.CreateExtractValue(New, First), Step::Result)};
  else
    for (unsigned Lane = 0; Lane < Width; ++Lane)
      Parts[&Member].push_back(B.CreateExtractValue(New, First + Lane));
}

void Widener::widenReturn(ReturnInst &Return) {
  Value *Old = Return.getReturnValue(), *Packed = PoisonValue::get(L.F->getReturnType());
  Packed = B.CreateInsertValue(Packed, memberOf(Old, 0), 0);
  for (unsigned From = 1, To = 1; From < Old->getType()->getStructNumElements(); ++From)
    for (Value *Part : parts(memberOf(Old, From))) {
      Packed = B.CreateInsertValue(Packed, Part, To++);
      if (!Part->getType()->isPointerTy())
        step(Packed, Step::Pack);
    }
  B.CreateRet(Packed);
}

void Widener::widen(Instruction &I) {
  const auto Found = L.Steps.find(&I);
  const Step::KindTy Kind = Found == L.Steps.end() ? Step::Opaque : Found->second.Kind;
  auto Vector = [&](unsigned Operand) { return parts(I.getOperand(Operand))[0]; };
  auto Define = [&](Value *V) { Parts[&I] = {step(V, Kind)}; };
  switch (Kind) {
  case Step::Add:
    return Define(createSum(B, Vector(0), Vector(1)));
  case Step::Negate:
    return Define(B.CreateFNeg(Vector(0)));
  case Step::Scale:
    return Define(createScaleLike(B, I, Vector(0)));
  case Step::Cast:
    return Define(B.CreateFPCast(Vector(0), FixedVectorType::get(I.getType(), Width)));
  case Step::Select: {
    Value *Condition = I.getOperand(0);
    Condition = Wide.contains(Condition) ? gather(parts(Condition)) : Condition;
    return Define(B.CreateSelect(Condition, Vector(1), Vector(2)));
  }
  case Step::Call:
    return widenCall(cast<CallBase>(I));
  default:
    break;
  }
  if (auto *Member = dyn_cast<ExtractValueInst>(&I)) {
    widenResult(*Member);
  } else if (auto *Return = dyn_cast<ReturnInst>(&I)) {
    widenReturn(*Return);
  } else if (isa<PHINode>(I)) {
    for (Type *Ty : wideTypes(I.getType(), Width)) {
      Value *Phi = B.CreatePHI(Ty, I.getNumOperands());
      Parts[&I].push_back(Kind == Step::Phi ? step(Phi, Kind) : Phi);
    }
  } else if (!isa<InsertValueInst>(I)) {
    replicate(I);
  }
}

void Widener::run() {
  findWide();
  Function &Narrow = *L.F;
  L.F = Functions.lookup(&Narrow).F;
  moveBody(Narrow, *L.F, L.NumPrimal);
  Argument *Next = L.F->arg_begin() + L.NumPrimal;
  for (Argument &Arg : drop_begin(Narrow.args(), L.NumPrimal))
    for (size_t Count = wideTypes(Arg.getType(), Width).size(); Count--;)
      Parts[&Arg].push_back(Next++);

  SmallVector<Instruction *> Old;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(L.F))
    copy_if(make_pointer_range(*BB), std::back_inserter(Old),
            [&](Instruction *I) { return Wide.contains(I); });
  for (Instruction *I : Old) {
    B.SetInsertPoint(I);
    widen(*I);
  }
  for (Instruction *I : Old)
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (auto [From, Block] : zip(Phi->incoming_values(), Phi->blocks()))
        for (auto [New, Part] : zip(parts(Phi), parts(From)))
          cast<PHINode>(New)->addIncoming(Part, Block);
  for (Instruction *I : Old)
    I->dropAllReferences();
  for (Instruction *I : Old) {
    L.Steps.erase(I);
    I->eraseFromParent();
  }
  L.Added.clear();
}

void widen(Program &P, MutableArrayRef<LinearFunction> Linear, unsigned Width) {
  DenseMap<const Function *, WideFunction> Functions;
  SmallVector<Function *> Narrow;
  for (const LinearFunction &L : Linear) {
    Functions[Narrow.emplace_back(L.F)] = {declareWide(L, Width), L.NumPrimal};
    *find(P.Functions, L.F) = Functions[L.F].F;
  }
  std::vector<ValueToValueMapTy> Variables(Width);
  for (ValueToValueMapTy &Lane : drop_begin(Variables)) {
    for (GlobalVariable *Shadow : make_second_range(P.Shadows))
      Lane[Shadow] = createShadowVariable(*Shadow);
    if (P.Overlay)
      Lane[P.Overlay] = createShadowVariable(*P.Overlay);
  }
  for (LinearFunction &L : Linear)
    Widener(L, Functions, Variables).run();
  P.Root.F = P.Functions.front();
  eraseFunctions(Narrow);
}

} // namespace adpass
