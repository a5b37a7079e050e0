#include "analyse/PointsTo.h"

#include "analyse/Launches.h"
#include "rules/Custom.h"
#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include <map>
#include <numeric>

namespace adpass {

/// A pointer that may have more offsets than this in one object is given a stride instead.
static constexpr unsigned MaxOffsets = 3;
/// The same for the pointer fields of one object, and for those that one transfer carries.
static constexpr unsigned MaxFields = 128, MaxCarried = 32;
static constexpr uint64_t PointerBytes = 8;
/// A constant pointer that is nearer than this to null leads nowhere.
static constexpr uint64_t FirstAddress = 4096;

Offsets Offsets::operator+(Offsets Other) const {
  return {Base + Other.Base, std::gcd(Stride, Other.Stride)};
}

bool Offsets::contains(Offsets Other) const {
  if (!Stride)
    return !Other.Stride && Base == Other.Base;
  return Other.Stride % Stride == 0 && std::abs(Base - Other.Base) % Stride == 0;
}

int64_t Offsets::first() const { return Stride ? mod(Base, static_cast<int64_t>(Stride)) : Base; }

/// Whether \p V is a virtual table or a description of a type.
static bool describesType(const Value *V) {
  return isa_and_nonnull<GlobalVariable>(V) && V->getName().starts_with("_ZT");
}

static bool isDetachedVariable(const Value *V) {
  return isa_and_nonnull<GlobalVariable>(V) && cast<GlobalVariable>(V)->hasMetadata(Detached);
}

bool Object::isReadOnly() const {
  const auto *G = dyn_cast_or_null<GlobalVariable>(Origin);
  return Kind != Register &&
         ((G && G->isConstant()) || isa_and_nonnull<Function>(Origin) || describesType(Origin));
}

bool Object::isAmbient() const {
  const auto *G = dyn_cast_or_null<GlobalVariable>(Origin);
  return Kind == Global && !isReadOnly() && (!G || !sizeOf(G->getValueType(), G->getDataLayout()));
}

bool adjustsAddress(const Instruction &I) {
  if (const auto *II = dyn_cast<IntrinsicInst>(&I))
    return II->getIntrinsicID() == Intrinsic::ptrmask;
  if (const LibraryCall *Known = findLibraryCall(I))
    return Known->Does == Role::Interior;
  if (!I.getType()->isIntegerTy(8 * PointerBytes))
    return false;
  if (I.getOpcode() == Instruction::Sub)
    return !isa<PtrToIntOperator>(I.getOperand(1));
  return I.getOpcode() == Instruction::Add || I.isBitwiseLogicOp();
}

/// Whether \p I, which adjusts an address, rounds it down to a multiple of the size of a pointer.
static bool alignsToWord(const Instruction &I) {
  const auto *Mask = dyn_cast<ConstantInt>(I.getOperand(1));
  return (isa<CallBase>(I) || I.getOpcode() == Instruction::And) && Mask &&
         Mask->getValue().isNegatedPowerOf2() && Mask->getZExtValue() % PointerBytes == 0;
}

/// How far the result of \p Call, whose role is Interior, may be from its first argument.
static Offsets distanceOf(const CallBase &Call) {
  if (calleeOf(Call)->getName() != "__dynamic_cast")
    return {0, 1};
  // The last argument is where the base lies in the derived class, if that is known.
  const auto *Base = dyn_cast<ConstantInt>(Call.getArgOperand(3));
  return Base && !Base->isNegative() ? Offsets{-Base->getSExtValue(), 0} : Offsets{0, PointerBytes};
}

static bool insert(Places &Set, Place New) {
  unsigned Same = 0;
  for (const Place &P : Set)
    if (P.Obj == New.Obj) {
      if (P.At.contains(New.At))
        return false;
      ++Same;
    }
  if (Same >= MaxOffsets) {
    // Keep the first base. It is where a pointer that is stepped through an array started.
    for (const Place &P : reverse(Set))
      if (P.Obj == New.Obj)
        New.At = P.At + Offsets{0, std::gcd(New.At.Stride, std::abs(P.At.Base - New.At.Base))};
  }
  erase_if(Set, [&](const Place &P) { return P.Obj == New.Obj && New.At.contains(P.At); });
  Set.push_back(New);
  return true;
}

static Offsets offsetsOf(const GEPOperator &GEP, const DataLayout &DL) {
  const unsigned Width = DL.getIndexTypeSizeInBits(GEP.getType());
  VariableOffsets Variable;
  APInt Fixed(Width, 0);
  if (!GEP.collectOffset(DL, Width, Variable, Fixed) || !Fixed.isSignedIntN(48))
    return {0, 1};
  Offsets Result{Fixed.getSExtValue(), 0};
  for (auto &[Index, Scale] : Variable)
    Result = Result +
             Offsets{0, Scale.abs().getLimitedValue() * (Scale.isOne() ? knownFactor(Index) : 1)};
  return Result;
}

class PointsTo::Solver {
public:
  Solver(PointsTo &Result, const Program &P)
      : Result(Result), P(P), DL(P.Root.F->getDataLayout()) {}
  void run();

private:
  Object &create(Object::KindTy Kind, Value *Origin);
  Object &createOutside(Object &Beyond, Value *Origin);
  Object &createBeyond(Object::KindTy Kind, bool Unneeded);
  Object &registerFor(Value *V);
  Object &allocation(Value &Site);
  void readInitialiser(Object &Obj);
  Object &pointee(const Place &Holder, Object &Beyond, Value &Site);

  Places read(Value *Pointer);
  Places read(const Side &S);
  void addPointer(Place Holder, Place Target);
  void escape(Object &Obj, Object &Beyond);
  void carry(const Transfer &T);
  void visitUnmarked(const Launch &L);
  void visitCall(CallBase &Call);
  void visit(Instruction &I);
  void solve();

  PointsTo &Result;
  const Program &P;
  const DataLayout &DL;
  Object *Unknown = nullptr, *Exceptions = nullptr, *Foreign = nullptr;
  Instruction *Current = nullptr;
  bool ReadsGlobalNumbers = false;
  std::deque<Instruction *> Queue;
  DenseSet<Instruction *> Queued;
  std::deque<SmallSetVector<Instruction *, 2>> Readers;
  DenseMap<std::pair<Value *, Object *>, Object *> PointeeBySite;
  std::map<std::tuple<Object *, Object *, int64_t, uint64_t>, Object *> PointeeByField;
  DenseMap<Object *, SmallSetVector<Object *, 1>> EscapesTo;
};

Object &PointsTo::Solver::create(Object::KindTy Kind, Value *Origin) {
  Readers.emplace_back();
  const unsigned Id = Result.Objects.size();
  return Result.Objects.emplace_back(Object{Kind, Id, Origin});
}

Object &PointsTo::Solver::createBeyond(Object::KindTy Kind, bool Unneeded) {
  Object &Obj = create(Kind, nullptr);
  Obj.Unneeded = Unneeded;
  Obj.Beyond = &Obj;
  return Obj;
}

/// An object that existed before the request, so that any of its bytes may be a pointer.
Object &PointsTo::Solver::createOutside(Object &Beyond, Value *Origin) {
  Object &Obj = create(Beyond.Kind, Origin);
  Obj.Unneeded = Beyond.Unneeded;
  Obj.Shadowable = Beyond.Shadowable && Obj.isAmbient() && !isa_and_nonnull<ConstantExpr>(Origin);
  Obj.Beyond = &Beyond;
  Obj.Pointers.push_back({{0, 1}, {{&Beyond, {}}}});
  return Obj;
}

/// All the arrays that a program declares for dynamic shared memory are one.
static Value &representative(Value &Site) {
  auto IsDynamic = [](const GlobalVariable &G) {
    return isDynamicShared(G) && !isShadowVariable(G);
  };
  auto *G = dyn_cast<GlobalVariable>(&Site);
  return G && IsDynamic(*G) ? *find_if(G->getParent()->globals(), IsDynamic) : Site;
}

Object &PointsTo::Solver::allocation(Value &Site) {
  Object *&Obj = Result.Allocations[&representative(Site)];
  if (Obj)
    return *Obj;
  if (isa<Instruction>(Site))
    return *(Obj = &create(isa<AllocaInst>(Site) ? Object::Stack : Object::Heap, &Site));
  Obj = &createOutside(*Unknown, &representative(Site));
  Obj->Detached = isDetachedVariable(&Site);
  if (isa<GlobalVariable>(Site) && !Obj->isAmbient())
    Obj->Shadowable = !Obj->isReadOnly() && !Obj->Detached && !isDevice(*P.Root.F->getParent());
  if (auto *G = dyn_cast<GlobalVariable>(&Site);
      G && isDevice(*G->getParent()) && !G->isConstant() && !Obj->Detached &&
      (isBlockShared(*G) ||
       (G->hasInitializer() && G->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_GLOBAL))) {
    Obj->Kind = Object::Variable;
    Obj->Escapes = !isBlockShared(*G) || any_of(P.Root.Params, [&](const EntryParameter &Param) {
      return Param.Variable == G;
    });
  }
  Object &Created = *Obj;
  if (Created.isReadOnly())
    readInitialiser(Created);
  return Created;
}

/// Says where the pointers of the read-only \p Obj lead, if that is known and they are few.
void PointsTo::Solver::readInitialiser(Object &Obj) {
  auto *G = dyn_cast<GlobalVariable>(Obj.Origin);
  if (!G || G->getName().starts_with("_ZTI") ||
      (!describesType(G) && !holds(G->getValueType(), &Type::isPointerTy)))
    return Obj.Pointers.clear();
  if (!G->hasDefinitiveInitializer() || sizeOf(G->getValueType(), DL) > MaxFields * PointerBytes) {
    Obj.Pointers[0].Targets[0].Obj = describesType(G) ? Foreign : Unknown;
    return;
  }
  Obj.Pointers.clear();
  for (const Leaf &L : leaves(G->getValueType(), DL))
    if (Value *C = L.Ty->isPointerTy() ? ConstantFoldLoadFromConst(G->getInitializer(), L.Ty,
                                                                   APInt(64, L.Offset), DL)
                                       : nullptr) {
      registerFor(C);
      // There is no shadow pointer to be read here, so a variable is reached as ambient memory.
      for (const Place &At : Result.targets(C))
        Obj.Pointers.push_back({{static_cast<int64_t>(L.Offset), 0},
                                {At.Obj->isReadOnly() ? At : Place{Unknown, {}}}});
    }
}

/// The piece of outside memory that a pointer read from \p Holder leads to. A field has one such
/// piece, and so has an instruction, which keeps their number finite when a list is walked.
Object &PointsTo::Solver::pointee(const Place &Holder, Object &Beyond, Value &Site) {
  Object *&ByField = PointeeByField[{Holder.Obj, &Beyond, Holder.At.first(), Holder.At.Stride}];
  if (!ByField) {
    Object *&BySite = PointeeBySite[{&Site, &Beyond}];
    ByField = BySite = BySite ? BySite : &createOutside(Beyond, &Site);
  }
  return *ByField;
}

Object &PointsTo::Solver::registerFor(Value *V) {
  if (Object *Known = Result.Registers.lookup(V))
    return *Known;
  Object &Obj = create(Object::Register, V);
  Result.Registers[V] = &Obj;
  if (isa<Constant>(V) && !isa<ConstantData>(V)) {
    APInt Offset(64, 0);
    Value *Base = V->getType()->isPointerTy() && DL.getIndexTypeSizeInBits(V->getType()) == 64
                      ? V->stripAndAccumulateConstantOffsets(DL, Offset, true)
                      : V;
    using namespace PatternMatch;
    if (uint64_t Address = 0;
        (isa<ConstantPointerNull>(Base) || match(Base, m_IntToPtr(m_ConstantInt(Address)))) &&
        std::min(Address, -Address) < FirstAddress)
      return Obj;
    const Place Target{&allocation(*Base), {Offset.getSExtValue(), 0}};
    for (const Leaf &L : leaves(V->getType(), DL))
      if (!L.Ty->isFloatingPointTy())
        Obj.Pointers.push_back({{static_cast<int64_t>(L.Offset), 0}, {Target}});
  }
  return Obj;
}

/// The targets of \p Pointer. The current instruction is visited again when they change.
Places PointsTo::Solver::read(Value *Pointer) {
  Readers[registerFor(Pointer).Id].insert(Current);
  return Result.targets(Pointer);
}

Places PointsTo::Solver::read(const Side &S) {
  if (S.InMemory)
    read(S.V);
  else
    registerFor(S.V);
  return Result.places(S);
}

void PointsTo::Solver::addPointer(Place Holder, Place Target) {
  Object &Obj = *Holder.Obj;
  if (Obj.isReadOnly())
    return;
  if (Obj.Pointers.size() >= MaxFields && Obj.Kind != Object::Register)
    Holder.At = Holder.At + Offsets{0, PointerBytes};
  auto *Field = find_if(Obj.Pointers, [&](const Object::Field &F) {
    return F.At.contains(Holder.At) && Holder.At.contains(F.At);
  });
  if (Field == Obj.Pointers.end())
    Field = &Obj.Pointers.emplace_back(Object::Field{Holder.At, {}});
  if (!insert(Field->Targets, Target))
    return;
  for (Instruction *Reader : Readers[Obj.Id])
    if (Queued.insert(Reader).second)
      Queue.push_back(Reader);
  if (Obj.Beyond && !(Obj.Private && Obj.isConstant()))
    escape(*Target.Obj, *Obj.Beyond);
  for (Object *Beyond : EscapesTo.lookup(&Obj))
    escape(*Target.Obj, *Beyond);
}

/// Outside memory may now lead to \p Obj, so its pointers may change under another name.
void PointsTo::Solver::escape(Object &Obj, Object &Beyond) {
  if (!Obj.isLocal() || !EscapesTo[&Obj].insert(&Beyond))
    return;
  Obj.Escapes = true;
  Obj.Returned |= Beyond.Kind == Object::Caller;
  addPointer({&Obj, {0, 1}}, {&Beyond, {}});
  for (const Object::Field &Field : to_vector(Obj.Pointers))
    for (const Place &Target : Field.Targets)
      escape(*Target.Obj, Beyond);
}

/// Where pointers that lie at \p Relative fall within \p Size bytes.
static SmallVector<Offsets, 1> within(Offsets Relative, uint64_t Size, bool Exactly) {
  if (Relative.Stride && Relative.Stride < PointerBytes)
    Relative = {0, PointerBytes / 2};
  if (Relative.Stride && !Exactly && Size / Relative.Stride > MaxCarried)
    return {Relative};
  SmallVector<Offsets, 1> Found;
  for (int64_t At = Relative.first(); At >= 0 && At + PointerBytes <= Size; At += Relative.Stride) {
    Found.push_back({At, 0});
    if (!Relative.Stride)
      break;
  }
  return Found;
}

void PointsTo::Solver::carry(const Transfer &T) {
  const Places Sources = read(T.From), Dests = read(T.To);
  const bool IsPointer = !T.To.InMemory && registerType(*T.To.V)->isPointerTy();
  if (T.Size < PointerBytes || T.FloatsOf ||
      (!T.To.InMemory && registerType(*T.To.V)->isFPOrFPVectorTy()))
    return;
  // A size that is read from a global would otherwise lead all that it is added to into ambient
  // memory.
  const bool IsNumber = isa<LoadInst>(T.At) && hasIntegerTag(*T.At);
  for (const Place &From : Sources) {
    Readers[From.Obj->Id].insert(Current);
    for (const Object::Field &Field : to_vector(From.Obj->Pointers))
      for (const Offsets At : within(Field.At - From.At, T.Size, !T.isCopy()))
        for (Place Target : Field.Targets) {
          if (IsNumber && Target.Obj == Unknown) {
            ReadsGlobalNumbers = true;
            continue;
          }
          if (IsPointer && Target.Obj->Beyond == Target.Obj)
            Target.Obj = &pointee(From, *Target.Obj, *T.To.V);
          for (const Place &To : Dests)
            addPointer({To.Obj, To.At + At}, Target);
        }
  }
}

/// An unmarked kernel may store any of its pointers wherever their types leave room for one.
void PointsTo::Solver::visitUnmarked(const Launch &L) {
  for (const Place &Pack : read(L.get(Launch::Pack)))
    Readers[Pack.Obj->Id].insert(Current);
  const SmallVector<Reached> All = reachedBy(L, L.get(Launch::Pack), Result);
  for (const Reached &Holder : All)
    for (const Reached &Target : All)
      if (Holder.isWritable() && Holder.is(runtime::ToAnything) && Target.Direct &&
          !Holder.At.Obj->isConstant() && Target.Slot != Holder.Slot &&
          Target.Slot < L.numArgumentSlots())
        addPointer({Holder.At.Obj, {0, PointerBytes}}, Target.At);
}

void PointsTo::Solver::visitCall(CallBase &Call) {
  if (const std::optional<Launch> L = Launch::of(Call); L && !L->isMarked())
    return visitUnmarked(*L);
  const CallKind Kind = classify(Call);
  const LibraryCall *Known = findLibraryCall(Call);
  auto StoreThrough = [&](Value *Pointer, Object &Target) {
    for (const Place &Holder : read(Pointer))
      addPointer(Holder, {&Target, {}});
  };
  if (Known && Known->Does == Role::Allocate) {
    if (Value *Out = Known->get(Call, AddressOut))
      return StoreThrough(Out, allocation(Call));
    return addPointer({&registerFor(&Call), {}}, {&allocation(Call), {}});
  }
  // Nothing is written through a pointer that stands for its own shadow.
  if (isOperation(Call, "own") || isUndecided(Call))
    return;
  if (Known && Known->Does == Role::Exception) {
    Exceptions = Exceptions ? Exceptions : &createOutside(*Unknown, &Call);
    return addPointer({&registerFor(&Call), {}}, {Exceptions, {}});
  }
  if (Value *Out = Known && Known->Does == Role::Text ? Known->get(Call, AddressOut) : nullptr)
    StoreThrough(Out, *Foreign);
  // The library keeps no shadow pointers, so a string's characters may become their own shadow.
  if (Known && Known->Does == Role::Text)
    for (Value *Arg : Call.args())
      for (const Place &Holder : Arg->getType()->isPointerTy() ? read(Arg) : Places()) {
        Readers[Holder.Obj->Id].insert(Current);
        Holder.Obj->Lent = true;
        for (const Object::Field &Field : Holder.Obj->Pointers)
          for (const Place &Target : (Field.At - Holder.At).first() ? Places() : Field.Targets)
            Target.Obj->Optional = Target.Obj->Lent = true;
      }
  if (Kind == CallKind::Opaque)
    for (Value *Arg : Call.args()) {
      Object &Obj = registerFor(Arg);
      Readers[Obj.Id].insert(Current);
      for (const Leaf &L : leaves(Arg->getType(), DL))
        for (const Place &Target : L.Ty->isPointerTy() ? Result.targets(Arg, L.Offset) : Places())
          escape(*Target.Obj, *Unknown);
    }
  if (Kind == CallKind::Opaque || Kind == CallKind::Pure ||
      (Known && is_contained({Role::Inactive, Role::Text}, Known->Does)))
    for (const Leaf &L : leaves(Call.getType(), DL))
      if (L.Ty->isPointerTy())
        addPointer({&registerFor(&Call), {static_cast<int64_t>(L.Offset), 0}}, {Foreign, {0, 1}});
}

void PointsTo::Solver::visit(Instruction &I) {
  Current = &I;
  for (const Transfer &T : Result.transfers(I))
    carry(T);
  auto Shift = [&](Value *From, Offsets By) {
    for (const Place &Target : read(From))
      addPointer({&registerFor(&I), {}}, {Target.Obj, Target.At + By});
  };
  if (isa<AllocaInst>(I)) {
    addPointer({&registerFor(&I), {}}, {&allocation(I), {}});
  } else if (auto *GEP = dyn_cast<GEPOperator>(&I)) {
    Shift(GEP->getPointerOperand(), offsetsOf(*GEP, DL));
  } else if (isOperation(I, "overlay")) {
    Shift(I.getOperand(0), {0, 1});
  } else if (adjustsAddress(I) && findLibraryCall(I)) {
    Shift(I.getOperand(0), distanceOf(cast<CallBase>(I)));
  } else if (adjustsAddress(I) && alignsToWord(I)) {
    for (const Place &Target : read(I.getOperand(0)))
      addPointer({&registerFor(&I), {}}, {Target.Obj, {0, PointerBytes}});
  } else if (adjustsAddress(I) && !movesOf(I)) {
    Shift(I.getOperand(0), {0, 1});
    if (I.isCommutative())
      Shift(I.getOperand(1), {0, 1});
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    visitCall(*Call);
  }
}

void PointsTo::Solver::solve() {
  for (; !Queue.empty(); Queue.pop_front()) {
    Queued.erase(Queue.front());
    visit(*Queue.front());
  }
}

void PointsTo::Solver::run() {
  Unknown = &createBeyond(Object::Global, false);
  // An overlay is host memory, so it is no shadow for what may be a device's.
  Unknown->Shadowable = !isDevice(*P.Root.F->getParent()) && none_of(P.Functions, [](Function *F) {
    return any_of(instructions(F), [](const Instruction &I) {
      const LibraryCall *Known = findLibraryCall(I);
      return Known && Known->Memory != Space::Plain;
    });
  });
  Foreign = &createOutside(*Unknown, nullptr);
  Foreign->Kind = Object::Library;
  Foreign->Shadowable = false;
  for (auto [Arg, Param] : zip(P.Root.F->args(), P.Root.Params))
    if (Arg.getType()->isPointerTy()) {
      const auto Kind = Param.HasShadow ? Object::Caller : Object::CallerConstant;
      Object &Obj = createOutside(createBeyond(Kind, Param.Unneeded), &Arg);
      Obj.Private = Param.Private;
      Obj.Optional = Param.Optional;
      Obj.Detached = isDetachedVariable(Param.StandsFor);
      addPointer({&registerFor(&Arg), {}}, {&Obj, {}});
    }
  for (Function *F : P.Functions) {
    for (Argument &Arg : F->args())
      registerFor(&Arg);
    for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(F))
      for (Instruction &I : *BB) {
        const SmallVector<Transfer, 2> Own = transfersOf(I);
        Result.TransferRange[&I] = {Result.Transfers.size(), Own.size()};
        append_range(Result.Transfers, Own);
        registerFor(&I);
        Queue.push_back(&I);
        Queued.insert(&I);
      }
  }
  solve();
  // An address that came from outside as an integer, such as a CUdeviceptr, leads outside.
  Object *Numbered = nullptr;
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      if (isa<IntToPtrInst>(I) && Result.targets(&I).empty()) {
        Numbered = Numbered ? Numbered : &createOutside(*Unknown, &I);
        Numbered->Shadowable &= ReadsGlobalNumbers;
        addPointer({&registerFor(&I), {}}, {Numbered, {0, 1}});
      }
  solve();
}

PointsTo::PointsTo(const Program &P) { Solver(*this, P).run(); }

Places PointsTo::targets(const Value *V, uint64_t Offset) const {
  if (const Object *Obj = registerOf(V))
    for (const Object::Field &Field : Obj->Pointers)
      if (Field.At.Base == static_cast<int64_t>(Offset))
        return Field.Targets;
  return {};
}

SetVector<Object *> PointsTo::reachedFrom(const Value *Pointer, bool Deep) const {
  SetVector<Object *> Found;
  for (const Place &At : targets(Pointer))
    Found.insert(At.Obj);
  for (size_t Next = 0; Deep && Next < Found.size(); ++Next)
    for (const Object::Field &Field : Found[Next]->Pointers)
      for (const Place &At : Field.Targets)
        Found.insert(At.Obj);
  return Found;
}

Places PointsTo::places(const Side &S) const {
  if (!S.InMemory)
    return {{registerOf(S.V), {static_cast<int64_t>(S.Offset), 0}}};
  Places Found = targets(S.V);
  for (Place &P : Found)
    P.At = P.At + Offsets{0, S.Pitch};
  return Found;
}

ArrayRef<Transfer> PointsTo::transfers(const Instruction &I) const {
  const auto [First, Count] = TransferRange.lookup(&I);
  return ArrayRef(Transfers).slice(First, Count);
}

} // namespace adpass
