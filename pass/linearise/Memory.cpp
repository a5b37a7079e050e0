// The rules for loads, stores, copies and fills.
//
// A pointer to constant memory is its own shadow. Where a pointer may or may not be one, its shadow
// accesses are sent to a scratch variable when the two are equal, so constants are never written.

#include "linearise/Lineariser.h"
#include "support/Operations.h"

namespace adpass {

Address Lineariser::addressOf(Value *Pointer) {
  Address At{materialise(Pointer, {0, Pointer->getType()}), nullptr, false};
  auto IsOnDevice = [](const Place &P) { return P.Obj->Kind != Object::Stack && !P.Obj->Private; };
  At.Shared = isDevice(*F.getParent()) ? any_of(Active.Pointers.targets(Pointer), IsOnDevice)
                                       : Active.Threads.isShared(F, *Pointer);
  if (!Active.mayBeConstant(*Pointer))
    return At;
  // Comparing the arrays, and not their elements, gives an answer that holds for a whole loop.
  Value *Shadow = At.Shadow;
  for (GetElementPtrInst *X, *Y; !isDevice(*F.getParent()) &&
                                 (X = dyn_cast<GetElementPtrInst>(Shadow)) &&
                                 (Y = dyn_cast<GetElementPtrInst>(Pointer)) &&
                                 X->isSameOperationAs(Y) && equal(X->indices(), Y->indices());) {
    Shadow = X->getPointerOperand();
    Pointer = Y->getPointerOperand();
  }
  At.IsConstant = B.CreateICmpEQ(Shadow, Pointer);
  if (!Scratch) {
    Scratch = step(createTemporary(FixedVectorType::get(B.getInt64Ty(), 2)), Step::Local);
    markScratch(cast<AllocaInst>(*Scratch));
  }
  return At;
}

Value *Lineariser::unlessConstant(const Address &At, Value *V, Value *Otherwise) {
  if (!At.IsConstant || V == Otherwise)
    return V;
  Value *Chosen = B.CreateSelect(At.IsConstant, Otherwise, V);
  return V->getType()->isFloatingPointTy() ? step(Chosen, Step::Select) : Chosen;
}

void Lineariser::visitAllocaInst(AllocaInst &Local) {
  if (Active.slotsOf(Local).empty())
    return;
  auto *Shadow = cast<AllocaInst>(step(B.Insert(Local.clone()), Step::Local));
  B.CreateMemSet(Shadow, B.getInt8(0), allocatedBytes(B, Local), Local.getAlign());
  define(Local, {0, Local.getType()}, Shadow);
}

/// Whether \p Obj has no shadow, and yet is given active values.
static bool isLeak(const Object &Obj, const Activity &Active) {
  return Obj.isConstant() && Active.is(Obj, Activity::Active) && !Obj.isReadOnly();
}

const Object *Lineariser::leakedInto(const Value &Pointer) const {
  for (const Place &P : Active.Pointers.targets(&Pointer))
    if (isLeak(*P.Obj, Active))
      return P.Obj;
  return nullptr;
}

static std::string explainLeak(const Object &Obj) {
  if (Obj.Kind == Object::CallerConstant)
    return "an active value is written through an ad_const pointer and read back here, without "
           "its derivative; use a local variable, or pass the pointer as ad_dup with a shadow";
  if (isa_and_nonnull<IntToPtrInst>(Obj.Origin))
    return "an active value passes through an address that is given as an integer, which has no "
           "shadow; pass a pointer, or mark a CUdeviceptr ad_dup";
  const auto *G = dyn_cast_or_null<GlobalVariable>(Obj.Origin);
  if (!G)
    return "an active value passes through memory that a library owns, or that a global pointer "
           "leads to in CUDA code, which has no shadow; pass the memory as an argument";
  return "an active value passes through the global variable " + quote(*G) +
         ", which has no shadow; use a local variable, or pass the memory as an argument";
}

/// The user asked for an ad_const pointer to have no derivative, but may not have meant this.
static DiagnosticSeverity severityOfLeak(const Object &Obj) {
  return Obj.Kind == Object::CallerConstant ? DS_Warning : DS_Error;
}

void Lineariser::checkReadOf(Instruction &At, const Object &Obj) {
  if (isLeak(Obj, Active) && !isDetached(At))
    Diags.report(&At, explainLeak(Obj), severityOfLeak(Obj));
}

void Lineariser::checkReadThrough(Instruction &At, const Value &Pointer) {
  if (const Object *Obj = leakedInto(Pointer))
    checkReadOf(At, *Obj);
}

static constexpr StringLiteral MisreadHalves =
    "16-bit numbers are accessed as a float or a double, which has no derivative; move them as "
    "integers, such as a uint4";

static Align alignmentAt(Align Whole, Leaf Slot) {
  return std::min(commonAlignment(Whole, Slot.Offset), Align(16));
}

Value *Lineariser::loadShadow(const Address &At, Leaf Slot, Align Alignment,
                              const Instruction &Primal) {
  // Reading through a constant pointer's shadow gives the primal pointer, as it should.
  Value *From = Slot.Ty->isPointerTy() ? byteOffset(B, At.Shadow, Slot.Offset)
                                       : At.at(B, Slot.Offset, Scratch);
  LoadInst *Shadow = B.CreateAlignedLoad(Slot.Ty, From, alignmentAt(Alignment, Slot));
  if (isSharedAccess(Primal))
    Shadow->setAtomic(AtomicOrdering::Monotonic, shadowScope(F.getContext()));
  if (Slot.Ty->isFloatingPointTy())
    return unlessConstant(At, step(Shadow, {Step::Load, At.Shared}), ConstantFP::getZero(Slot.Ty));
  if (isRepeatable(Primal))
    markRepeatable(*Shadow);
  markRerun(*Shadow, markedRerun(Primal));
  return Shadow;
}

void Lineariser::visitLoadInst(LoadInst &Load) {
  Value *Pointer = Load.getPointerOperand();
  for (const Leaf &Slot : Active.slotsOf(Load)) {
    Value *Loaded =
        shadowOf(Pointer) ? loadShadow(addressOf(Pointer), Slot, Load.getAlign(), Load) : nullptr;
    if (Slot.Ty->isPointerTy())
      Loaded = orOverlaid(Loaded, Load, Slot);
    if (const Object *Obj = leakedInto(*Pointer))
      Loaded = lost(Load, Slot, explainLeak(*Obj), materialise(Loaded, &Load, Slot),
                    severityOfLeak(*Obj));
    if (Active.Contents.misreadsHalves(*Pointer, Slot.Ty))
      Loaded = lost(Load, Slot, MisreadHalves);
    define(Load, Slot, Loaded);
  }
}

/// Refuses a store of bits whose derivative would be needed later, and can't be stored with them.
bool Lineariser::checkStoredBits(Instruction &I, const Transfer &T) {
  const Layout &L = Active.Contents.of(T);
  const Value &Stored = *T.From.V;
  const bool Unclear = L.Cuts || L.Conflict;
  if (Active.is(Stored, Activity::Scrambled) &&
      (L.hasFloats() || Unclear || (L.Gaps && Active.reaches(*T.To.V, Activity::Untyped))))
    Diags.error(I, "an active number is written to memory as bits, or byte by byte, which has no "
                   "derivative; use floating-point operations, or memcpy");
  else if (Unclear && !Active.slotsOf(Stored).empty())
    Diags.error(I, "active data is moved as an integer to memory that holds different types at "
                   "different times; assign the members one by one");
  else if (Active.reaches(*T.To.V, Activity::Active) && any_of(L.Runs, [&](const Layout::Run &R) {
             return Active.Contents.misreadsHalves(*T.To.V, R.Ty);
           }))
    Diags.error(I, MisreadHalves);
  else if (Active.isAmbiguous(T))
    Diags.error(I, "nothing tells whether the bytes that are moved here hold floating-point "
                   "numbers; assign the members one by one, or mark the argument ad_const");
  else
    return true;
  return false;
}

bool Lineariser::isHiddenFromCaller(const Value &Pointer) const {
  return all_of(Active.Pointers.targets(&Pointer),
                [](const Place &P) { return P.Obj->hasOwnShadow(); });
}

bool Lineariser::outlivesRequest(const Value &Pointer) const {
  return all_of(Active.Pointers.targets(&Pointer),
                [](const Place &P) { return P.Obj->Kind == Object::Variable; });
}

void Lineariser::storeShadow(Value *Pointer, const Address &At, Leaf Slot, Align Alignment,
                             Value *Derivative) {
  const bool IsFloat = Slot.Ty->isFloatingPointTy();
  if (IsFloat)
    Derivative = unlessConstant(At, Derivative, ConstantFP::getZero(Slot.Ty));
  Value *To = At.at(B, Slot.Offset, Scratch);
  Alignment = alignmentAt(Alignment, Slot);
  // Where floats and pointers take turns, a shadow pointer must never be taken for an adjoint.
  // So a float's shadow is cleared in the forward sweep, and a pointer's in the reverse sweep.
  // A variable's shadow is too, since an earlier request may have left an adjoint there.
  const bool Tags =
      Slot.Ty->isFloatTy() && Active.Contents.tagsFloats() && isHiddenFromCaller(*Pointer);
  if (Active.reaches(*Pointer, Activity::Active) &&
      (Tags || Active.Contents.isReused(*Pointer, Slot) ||
       (IsFloat && outlivesRequest(*Pointer)))) {
    Value *Clear = B.CreateAlignedStore(
        ConstantFP::getZero(IsFloat ? Slot.Ty : B.getDoubleTy(), Tags), To, Alignment);
    if (!IsFloat)
      step(Clear, {Step::Store, At.Shared});
    if (Slot.Ty->isFloatTy() && Active.Contents.takesPlaceOfPointer(*Pointer, Slot))
      callRuntime(B, "reset_half", {Constant::getNullValue(B.getPtrTy()), To, To, B.getInt64(8)});
  }
  Value *Shadow = B.CreateAlignedStore(Derivative, To, Alignment);
  if (IsFloat)
    step(Shadow, {Step::Store, At.Shared});
}

void Lineariser::visitStoreInst(StoreInst &Store) {
  Value *Pointer = Store.getPointerOperand(), *Stored = Store.getValueOperand();
  for (const Transfer &T : Active.Pointers.transfers(Store)) {
    if (!checkStoredBits(Store, T) || !shadowOf(Pointer))
      return;
    const Layout &L = Active.Contents.of(T);
    const bool HoldsTangents = Active.reaches(*Pointer, Activity::Active);
    const Address At = addressOf(Pointer);
    if ((L.Cuts || L.Conflict) && HoldsTangents) {
      static const Layout Plain;
      emitZero({&Store, &Plain, At.Shadow, At.Shadow,
                unlessConstant(At, B.getInt64(T.Size), B.getInt64(0))});
    }
    for (const Leaf &Slot : L.scalars(T.Size, DL))
      if (HoldsTangents || Slot.Ty->isPointerTy())
        storeShadow(
            Pointer, At, Slot, Store.getAlign(),
            unlessOverlaid(materialise(carried(Store, Stored, Slot), Stored, Slot), *Stored, Slot));
  }
}

void Lineariser::storeShadowPointer(Value *Pointer, Value *Shadow) {
  const Address At = addressOf(Pointer);
  B.CreateStore(Shadow, At.at(B, 0, Scratch));
}

void Lineariser::emitZero(const Region &R) {
  const LibraryCall *Known = findLibraryCall(*R.Primal);
  CallInst *Zero;
  if (R.Contents->Masked) {
    if (!R.Contents->hasFloats())
      return;
    Zero = R.call(B, "zero_adjoint");
  } else if (!R.isCuda()) {
    Zero = B.CreateMemSet(R.Dest, B.getInt8(0), R.Bytes, {});
  } else if (auto &Call = cast<CallBase>(*R.Primal); Known->Does == Role::Fill) {
    const Value *Pattern = Known->get(Call, FillValue);
    Value *None = Pattern ? Constant::getNullValue(Pattern->getType()) : nullptr;
    Zero = repeat(Call, {{Dest, R.Dest}, {FillValue, None}, {Bytes, R.Bytes}});
    step(checkStatus(Call, *Zero), Step::Check);
  } else {
    Zero = R.call(B, "zero");
  }
  step(Zero, {Step::Zero, false, R});
}

/// A small struct of floats is copied a number at a time, so that its gradient is accumulated like
/// any other. Returns whether \p Call is such a copy.
bool Lineariser::copyNumbers(CallBase &Call, const Transfer &T) {
  constexpr uint64_t MaxBytes = 128;
  auto *Copy = dyn_cast<MemTransferInst>(&Call);
  const Layout &L = Active.Contents.of(T);
  if (!Copy || isDetached(Call) || T.Size > MaxBytes || !shadowOf(Copy->getRawSource()) || L.Gaps ||
      L.Cuts || L.Conflict || L.hasPointers())
    return false;
  const SmallVector<Leaf, 2> Numbers = L.scalars(T.Size, DL);
  const Align Known =
      std::min(Copy->getDestAlign().valueOrOne(), Copy->getSourceAlign().valueOrOne());
  if (isDevice(*F.getParent()) && any_of(Numbers, [&](const Leaf &N) {
        return commonAlignment(Known, N.Offset) < sizeOf(N.Ty, DL);
      }))
    return false;
  const Address From = addressOf(Copy->getRawSource()), To = addressOf(Copy->getRawDest());
  SmallVector<Value *> Tangents;
  for (const Leaf &N : Numbers)
    Tangents.push_back(loadShadow(From, N, Known, Call));
  for (auto [N, Tangent] : zip(Numbers, Tangents))
    storeShadow(Copy->getRawDest(), To, N, Known, Tangent);
  return true;
}

void Lineariser::copyOrFill(CallBase &Call, const LibraryCall &Known) {
  const Transfer &T = Active.Pointers.transfers(Call).front();
  const Layout &L = Active.Contents.of(T);
  Value *To = T.To.V, *From = Known.get(Call, Source);
  if (Call.getType()->isPointerTy() && Known.Params.front() == Dest)
    define(Call, {0, Call.getType()}, shadowOf(To));
  if (From && (L.hasFloats() || L.Gaps))
    checkReadThrough(Call, *From);
  if (From)
    rememberLayout(Call, L);
  if (const Value *Pattern = Known.Memory == Space::Cuda ? Known.get(Call, FillValue) : nullptr)
    if (Active.is(*Pattern, Activity::Active) || Active.is(*Pattern, Activity::Scrambled) ||
        (Active.is(*Pattern, Activity::Untyped) && L.hasFloats()))
      Diags.error(Call, "memory is filled with the bits of an active number, which has no "
                        "derivative; copy the numbers there, or write them in a kernel");
  if (!shadowOf(To) || (L.Runs.empty() && !L.Gaps && !L.Cuts && !L.Conflict) ||
      copyNumbers(Call, T))
    return;

  // The parts that don't apply at run time are given a length of zero.
  const Address Into = addressOf(To);
  Value *Length = ifSucceeded(Call, Known.get(Call, Bytes));
  Value *None = Constant::getNullValue(Length->getType());
  Length = unlessConstant(Into, Length, None);
  if (outlivesRequest(*To) && !isa<MemMoveInst>(Call) && !L.Masked)
    B.CreateMemSet(Into.Shadow, B.getInt8(0), Length, {});
  Region R{&Call, &L, Into.Shadow, Into.Shadow, Length};
  R.OwnDest = isHiddenFromCaller(*To);
  R.Tags = Active.Contents.tagsFloats();
  if (From && shadowOf(From) && !isDetached(Call)) {
    const Address Origin = addressOf(From);
    R.Source = Origin.Shadow;
    R.Bytes = unlessConstant(Origin, Length, None);
    R.Ambiguous =
        Active.isAmbiguous(T) || (L.Conflict && L.Kinds & runtime::Floats &&
                                  L.Kinds & runtime::Doubles && !isHiddenFromCaller(*From));
    CallInst *Copy = repeat(Call, {{Dest, R.Dest}, {Source, R.Source}, {Bytes, R.Bytes}});
    step(Copy, {Step::Copy, Into.Shared || Origin.Shared, R});
    if (R.isCuda())
      step(checkStatus(Call, *Copy), Step::Check);
    if (!Origin.IsConstant)
      return;
    Length = B.CreateSelect(Origin.IsConstant, Length, None);
  }
  // What comes from a constant has no tangents, and its pointers are their own shadows.
  R.Source = Into.Shadow;
  R.Bytes = Length;
  R.Ambiguous = false;
  emitZero(R);
  if (R.isFoundAtRunTime() && L.Kinds & runtime::Pointers)
    callRuntime(B, "adopt_addresses",
                {B.getInt64(L.Kinds), Into.Shadow, To, B.CreateZExt(Length, B.getInt64Ty())});
  else if (L.hasPointers())
    Region{&Call, &L, Into.Shadow, To, Length}.call(B, "adopt_pointers");
  // Detached code may pass on pointers to active memory.
  if (From && shadowOf(From) && isDetached(Call) && L.hasPointers() && !L.Conflict)
    Region{&Call, &L, Into.Shadow, shadowOf(From), Length}.call(B, "copy_pointers");
}

void Lineariser::drain(CallBase &Call, const LibraryCall &Known) {
  const Layout &L = Active.Contents.of(Active.Pointers.transfers(Call).front());
  Value *To = Known.get(Call, Dest), *From = Known.get(Call, Source);
  checkReadThrough(Call, *From);
  if (!shadowOf(From))
    return;
  const Address Origin = addressOf(From);
  Value *None = B.getInt64(0), *Length = unlessConstant(Origin, Known.get(Call, Bytes), None);
  if (shadowOf(To)) {
    const Address Into = addressOf(To);
    const Region R{&Call, &L, Into.Shadow, Origin.Shadow, unlessConstant(Into, Length, None)};
    step(repeat(Call, {{Dest, R.Dest}, {Source, R.Source}, {Bytes, R.Bytes}}),
         {Step::Drain, Into.Shared, R});
    if (!Into.IsConstant)
      return;
    Length = B.CreateSelect(Into.IsConstant, Length, None);
  }
  // With nowhere to go, the tangents are only cleared: a drain onto nothing.
  CallInst *Zero = repeat(Call, {{Source, Origin.Shadow}, {Bytes, Length}});
  Zero->setCalledFunction(F.getParent()->getOrInsertFunction(
      Known.Memory == Space::Plain ? "__adpass_zero_adjoint" : "__adpass_cuda_zero_adjoint",
      Call.getFunctionType()));
  step(Zero, {Step::Zero, false, Region{&Call, &L, Origin.Shadow, Origin.Shadow, Length}});
}

} // namespace adpass
