#include "analyse/Activity.h"

#include "analyse/Integers.h"
#include "rules/Masks.h"
#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SaveAndRestore.h"

namespace adpass {

/// Each thread has a copy of a variable's shadow, which each request clears. A larger one is
/// overlaid, and so is any that a team may share.
static constexpr uint64_t MaxShadowVariable = 64 << 10;

/// Whether the module may keep a pointer into \p V.
static bool isAddressKept(const Value &V) {
  return any_of(V.uses(), [](const Use &U) {
    const User *By = U.getUser();
    if (const auto *II = dyn_cast<IntrinsicInst>(By);
        isa<GEPOperator, AddrSpaceCastOperator>(By) ||
        (II && II->getIntrinsicID() == Intrinsic::threadlocal_address))
      return isAddressKept(*By);
    return isa<StoreInst>(By) ? U.getOperandNo() == 0
                              : !isa<LoadInst, MemIntrinsic, AtomicRMWInst, ICmpInst>(By);
  });
}

void Activity::connect(const Object *From, Property Cause, const Object *To, Property Effect) {
  const bool OfNumbers = Cause != Shadowed && Cause != Obscured;
  if (!From || !To || (OfNumbers && InDetachedCode) || (To->Detached && Effect != Obscured))
    return;
  Edges[From->Id * NumProperties + Cause].push_back(To->Id * NumProperties + Effect);
  if (Cause == Active && Effect == Active && TracksTangents &&
      !(To->Kind == Object::Register &&
        (isOperation(*To->Origin, "given") || isOperation(*To->Origin, "ruled"))))
    Edges[From->Id * NumProperties + Tangent].push_back(To->Id * NumProperties + Tangent);
}

void Activity::connect(const Transfer &T) {
  const Layout &L = Contents.of(T);
  const bool Unclear = L.Cuts || L.Conflict;
  const bool ToFloat = !T.To.InMemory && registerType(*T.To.V)->isFPOrFPVectorTy();
  for (const Place &From : Pointers.places(T.From))
    for (const Place &To : Pointers.places(T.To)) {
      if (L.hasFloats() || (T.isCopy() && L.Gaps) || (Unclear && (T.isCopy() || ToFloat))) {
        connect(From.Obj, Active, To.Obj, Active);
        if (To.Obj->isAmbient())
          connect(From.Obj, Active, &Pointers.ambient(), Filled);
        // Global memory needs a shadow only if something is read from it.
        if (From.Obj->Shadowable)
          connect(From.Obj, Active, From.Obj, Shadowed);
        ReadsAmbient |= From.Obj->isAmbient();
      }
      if (Unclear && !T.isCopy() && !ToFloat &&
          !Integers.contains(T.To.InMemory ? From.Obj : To.Obj))
        connect(From.Obj, Active, To.Obj, Scrambled);
      // Bytes whose types are found at run time come with a shadow to find them in.
      if (L.Conflict && T.isCopy() && From.Obj->isLocal())
        connect(To.Obj, Shadowed, From.Obj, Shadowed);
      // A float that is made of scrambled bits has a derivative, though not one that can be known.
      if (!T.From.InMemory && !T.To.InMemory &&
          holds(registerType(*T.To.V), &Type::isFloatingPointTy))
        connect(From.Obj, Scrambled, To.Obj, Active);
      if (!ToFloat)
        connect(From.Obj, Scrambled, To.Obj, Scrambled);
      if (L.Gaps)
        connect(From.Obj, Untyped, To.Obj, Untyped);
      connect(From.Obj, Obscured, To.Obj, Obscured);
      if (T.Size < 8 && !T.From.InMemory && T.From.V->getType()->isIntOrPtrTy())
        connect(From.Obj, Shadowed, To.Obj, Obscured);
    }
}

void Activity::connectComputation(Instruction &I) {
  const MathRule *Rule = findMathRule(I);
  const auto *Call = dyn_cast<CallBase>(&I);
  if ((Rule && Rule->isStep()) || !Pointers.transfers(I).empty() || movesOf(I) ||
      isa<GetElementPtrInst, AllocaInst>(I) || I.getType()->isIntOrIntVectorTy(1) ||
      (Call && !Rule && classify(*Call) != CallKind::Pure))
    return;
  const Property Effect = holds(I.getType(), &Type::isFloatingPointTy) ? Active : Scrambled;
  const Object *Result = Pointers.registerOf(&I);
  const bool Follows = adjustsAddress(I) || I.getOpcode() == Instruction::Sub;
  for (const Value *V : drop_begin(I.operand_values(), isOperation(I, "given"))) {
    const Object *Operand = Pointers.registerOf(V);
    if (Rule || !(Integers.contains(Operand) || dropsFractions(I)))
      connect(Operand, Active, Result, Effect);
    connect(Operand, Scrambled, Result, Effect);
    connect(Operand, Obscured, Result, Obscured);
    if (!Follows)
      connect(Operand, Shadowed, Result, Obscured);
  }
}

bool Activity::mayCarry(const Reached &R) const {
  return !R.At.Obj->isConstant() &&
         (!R.is(runtime::ToIntegers) || Contents.mayHoldFloats(*R.At.Obj));
}

/// All that a marked kernel may write depends on all that it may read. Its reverse kernel may write
/// all of its adjoints. The call's own node stands between the two.
void Activity::connectLaunch(const Launch &L) {
  const Object *Kernel = Pointers.registerOf(L.Call);
  for (const Launch::Operand Which : {Launch::Pack, Launch::Adjoints}) {
    auto Connect = [&](const Object *Obj, bool Written) {
      connect(Obj, Active, Kernel, Active);
      HandedOut.insert(Obj);
      for (const Property Effect : {Active, Untyped})
        if (Written || Which == Launch::Adjoints)
          connect(Kernel, Active, Obj, Effect);
    };
    for (const Place &Pack : Pointers.targets(L.get(Which)))
      Connect(Pack.Obj, false);
    for (const Reached &R : reachedBy(L, L.get(Which), Pointers))
      if (mayCarry(R))
        Connect(R.At.Obj, R.isWritable() && !R.is(runtime::ToIntegers));
  }
}

/// All that a rule may write depends on all that it is given. It needs a shadow for each.
void Activity::connectCustom(const CustomCall &C) {
  const Object *Rule = Pointers.registerOf(C.Call);
  for (auto [Pointer, Access] : C.pointers())
    for (const Object *Obj : Pointers.reachedFrom(Pointer, Access & CustomCall::Follows)) {
      if (Obj->isConstant() || (Obj->Beyond == Obj && Obj->Kind != Object::Caller))
        continue;
      connect(Obj, Active, Rule, Active);
      if (!(Access & CustomCall::HasShadow))
        continue;
      connect(Obj->isLocal() ? Rule : Obj, Active, Obj, Shadowed);
      HandedOut.insert(Obj);
      for (const Property Effect : {Active, Untyped})
        if (Access & CustomCall::Writes)
          connect(Rule, Active, Obj, Effect);
    }
}

/// A map's destination depends on its source. What another process sends may always be active.
void Activity::connectMap(CallBase &Call, const LibraryCall &Known,
                          SmallVectorImpl<unsigned> &Seeds) {
  const Object *Map = Pointers.registerOf(&Call);
  if (Known.isMessage())
    Seeds.push_back(Map->Id * NumProperties + Active);
  for (const Place &From : Pointers.targets(Known.get(Call, Source))) {
    connect(From.Obj, Active, Map, Active);
    connect(From.Obj, Active, From.Obj->Shadowable ? From.Obj : nullptr, Shadowed);
    ReadsAmbient |= From.Obj->isAmbient();
  }
  for (const Place &To : Pointers.targets(Known.get(Call, Dest))) {
    connect(Map, Active, To.Obj, Active);
    connect(Map, Active, To.Obj->isAmbient() ? &Pointers.ambient() : nullptr, Filled);
  }
}

/// The pieces of ambient memory may be each other, or a variable whose address gets about.
void Activity::connectGlobals() {
  const Object *Any = &Pointers.ambient();
  for (const Object &Obj : Pointers.objects()) {
    const auto *G = dyn_cast_or_null<GlobalVariable>(Obj.Origin);
    if (Obj.isAmbient()) {
      connect(&Obj, Active, Any, Active);
      connect(Any, Active, &Obj, Active);
      connect(&Obj, Shadowed, Any, Shadowed);
      connect(Any, Shadowed, Obj.Shadowable ? &Obj : nullptr, Shadowed);
    } else if (Obj.Kind == Object::Global && G && !G->isConstant()) {
      if (G->hasLocalLinkage() && !isAddressKept(*G))
        continue;
      Aliased.insert(&Obj);
      if (ReadsAmbient && Obj.Shadowable)
        connect(&Obj, Active, &Obj, Shadowed);
      connect(&Obj, Active, Any, Active);
      connect(Any, Filled, &Obj, Active);
    }
  }
}

/// What is lost by being written to an argument with no shadow may be read through a second one
/// for the same variable.
void Activity::connectAliases(const Program &P) {
  auto Join = [&](const Object *A, const Object *B) {
    connect(A, Active, B, Active);
    connect(B, Active, A, Active);
  };
  DenseMap<const Value *, const Object *> ByVariable;
  for (auto [Arg, Param] : zip(P.Root.F->args(), P.Root.Params))
    if (Param.Variable && !Param.HasShadow) {
      const Object *Obj = Pointers.targets(&Arg).front().Obj;
      Join(Obj, ByVariable.try_emplace(Param.Variable, Obj).first->second);
    }
}

void Activity::connectPointers(const Object &Holder, SmallVectorImpl<unsigned> &Seeds) {
  for (const Object::Field &Field : Holder.Pointers)
    for (const Place &Target : Field.Targets) {
      // What holds a pointer needs a place for the shadow pointer, unless the overlay gives that.
      if (Holder.Kind == Object::Register || !Target.Obj->isAmbient())
        connect(Target.Obj, Shadowed, &Holder, Holder.isConstant() ? Active : Shadowed);
      if (!Target.Obj->isLocal())
        continue;
      // A shadow of zeros costs less than asking at each access whether there is one.
      if (Holder.Kind == Object::Register)
        connect(&Holder, Shadowed, Target.Obj, Shadowed);
      // The caller's shadow keeps the shape of its primal, and may be written under another name.
      if (Holder.Kind == Object::Caller)
        Seeds.push_back(Target.Obj->Id * NumProperties + Active);
      else if (Holder.Escapes)
        connect(&Holder, Shadowed, Target.Obj, Active);
    }
}

void Activity::solve(const Program &P) {
  Edges.resize(Pointers.objects().size() * NumProperties);
  Holds = BitVector(Edges.size());
  SmallVector<unsigned> Pending;
  for (const Object &Obj : Pointers.objects()) {
    for (const Property Given : {Active, Shadowed, Untyped})
      if (Obj.Kind == Object::Caller && (!Obj.Detached || Given == Shadowed))
        Pending.push_back(Obj.Id * NumProperties + Given);
    if (Obj.Kind == Object::Register && isOperation(*Obj.Origin, "tangent")) {
      Pending.push_back(Obj.Id * NumProperties + Tangent);
      TracksTangents = true;
    }
    if (Obj.isLocal())
      connect(&Obj, Active, &Obj, Shadowed);
    connectPointers(Obj, Pending);
  }
  connectAliases(P);
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F)) {
      const SaveAndRestore Scope(InDetachedCode, isDetached(I));
      for (const Transfer &T : Pointers.transfers(I))
        connect(T);
      if (const std::optional<Launch> L = Launch::of(I); L && L->isMarked())
        connectLaunch(*L);
      else if (const std::optional<CustomCall> C = CustomCall::of(I))
        connectCustom(*C);
      else if (const LibraryCall *Known = findLibraryCall(I); Known && Known->isMap())
        connectMap(cast<CallBase>(I), *Known, Pending);
      else
        connectComputation(I);
    }
  connectGlobals();

  while (!Pending.empty())
    if (const unsigned Node = Pending.pop_back_val(); !Holds[Node]) {
      Holds.set(Node);
      append_range(Pending, Edges[Node]);
    }
  Edges.clear();
}

Activity::Activity(const Program &P, const PointsTo &Pointers, const Types &Contents)
    : Pointers(Pointers), Contents(Contents), Threads(P, Pointers) {
  solve(P);
  if (any_of(Pointers.objects(), [&](const Object &Obj) { return is(Obj, Scrambled); }) ||
      any_of(Pointers.objects(), [&](const Object &Obj) {
        return Obj.Kind == Object::Register && is(Obj, Active) &&
               Obj.Origin->getType()->isIntegerTy();
      })) {
    Integers = findIntegers(Pointers, Contents, [&](const Object &Obj) {
      return is(Obj, Active) || is(Obj, Scrambled);
    });
    solve(P);
  }
  for (const Object &Obj : Pointers.objects())
    if ((Obj.Kind == Object::Global || Obj.Kind == Object::Library) &&
        (is(Obj, Active) || is(Obj, Shadowed)) && !Obj.isReadOnly() &&
        (!Visible || !Obj.isAmbient()) && !isOwnVariable(Obj.Origin))
      Visible = &Obj;
}

bool Activity::isOverlaid(const Object &Obj) const {
  if (const auto *G = dyn_cast_or_null<GlobalVariable>(Obj.Origin);
      G && Obj.Shadowable &&
      (Threads.hasTeams() || sizeOf(G->getValueType(), G->getDataLayout()) > MaxShadowVariable))
    return is(Obj, Shadowed);
  return is(Pointers.ambient(), Shadowed) && is(Obj, Shadowed) &&
         (Obj.isAmbient() || Aliased.contains(&Obj) ||
          (Obj.Kind == Object::Heap && Obj.Escapes && !Obj.Returned &&
           !isRuntimeCall(*Obj.Origin, "overlay_open")));
}

bool Activity::isGivenDerivatives(const CallBase &Call) const {
  return any_of(Call.args(),
                [&](const Value *Arg) { return !slotsOf(*Arg).empty() || is(*Arg, Scrambled); });
}

bool Activity::is(const Value &V, Property P) const {
  const Object *Obj = Pointers.registerOf(&V);
  return Obj && is(*Obj, P);
}

bool Activity::reaches(const Value &Pointer, Property P) const {
  return any_of(Pointers.targets(&Pointer), [&](const Place &At) { return is(*At.Obj, P); });
}

SmallVector<Leaf, 2> Activity::slotsOf(const Value &V) const {
  if (!is(V, Active) && !is(V, Shadowed))
    return {};
  SmallVector<Leaf, 2> Slots = Contents.scalarsOf(V);
  erase_if(Slots, [&](const Leaf &L) {
    if (!L.Ty->isPointerTy())
      return !is(V, Active);
    return none_of(Pointers.targets(&V, L.Offset),
                   [&](const Place &At) { return is(*At.Obj, Shadowed); });
  });
  return Slots;
}

bool Activity::mayBeConstant(const Value &Pointer) const {
  return any_of(Pointers.targets(&Pointer), [&](const Place &At) {
    return !is(*At.Obj, Shadowed) || At.Obj->Optional ||
           (At.Obj->Kind == Object::Caller && !isa_and_nonnull<Argument>(At.Obj->Origin));
  });
}

bool Activity::isAmbiguous(const Transfer &T) const {
  return Contents.of(T).Gaps &&
         any_of(Pointers.places(T.From), [&](const Place &P) { return is(*P.Obj, Untyped); }) &&
         any_of(Pointers.places(T.To), [&](const Place &P) {
           return P.Obj->Kind == Object::Caller || P.Obj->Escapes || HandedOut.contains(P.Obj);
         });
}

} // namespace adpass
