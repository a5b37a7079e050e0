// The shadows of global memory. Each request has its own, which start as zeros on the host.
//
// A variable gets a second variable. What global pointers lead to has no known extent, so its
// shadow is the runtime's overlay, which is found from the primal address. So is that of any
// variable or allocation which those pointers may lead to, and of a large variable.

#include "linearise/Lineariser.h"
#include "support/Operations.h"
#include "support/Teams.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

void createGlobalShadows(Program &P, const Activity &Active) {
  Module &M = *P.Root.F->getParent();
  for (const Object &Obj : Active.Pointers.objects())
    if (Active.isOverlaid(Obj) && !P.Overlay)
      P.Overlay = createOwnVariable(M, PointerType::get(M.getContext(), 0), "adpass_overlay");
    else if ((Obj.Kind == Object::Variable || Obj.Kind == Object::Global) &&
             Active.is(Obj, Activity::Shadowed) && !Active.isOverlaid(Obj))
      P.Shadows[Obj.Origin] = createShadowVariable(*cast<GlobalVariable>(Obj.Origin));
}

Value *Lineariser::overlayOf(Value *Pointer) {
  return createPure(B, "overlay", Pointer->getType(), {Overlay, Pointer});
}

void Lineariser::defineGlobals(const Program &P) {
  SetVector<Value *> Named;
  for (Instruction &I : instructions(F))
    insertAll(Named, make_filter_range(I.operand_values(), IsaPred<GlobalValue>));
  B.SetInsertPoint(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const bool Starts = &F == P.Root.F && !isDevice(*F.getParent());
  if (P.Overlay && Starts)
    B.CreateStore(Overlay = createOverlay(B), P.Overlay);
  else if (P.Overlay && isTeam(&F))
    B.CreateStore(Overlay = Out.F->getArg(Out.F->arg_size() - 1), P.Overlay);
  else if (P.Overlay)
    Overlay = B.CreateLoad(B.getPtrTy(), P.Overlay);
  for (GlobalVariable *Shadow : make_second_range(P.Shadows))
    if (Starts)
      B.CreateMemSet(Shadow, B.getInt8(0), sizeOf(Shadow->getValueType(), DL), {});
  for (Value *G : Named)
    for (const Place &At : Active.Pointers.targets(G))
      if (Active.isOverlaid(*At.Obj))
        define(*G, {0, G->getType()}, overlayOf(G));
      else if (Value *Shadow = P.Shadows.lookup(At.Obj->Origin))
        define(*G, {0, G->getType()}, byteOffset(B, Shadow, At.At.Base));
}

bool Lineariser::mayBeOverlaid(const Value &V, Leaf Slot) const {
  return any_of(Active.Pointers.targets(&V, Slot.Offset),
                [&](const Place &P) { return Active.isOverlaid(*P.Obj); });
}

/// A shadow may outlive the overlay, so in memory an overlaid pointer stands for its own shadow.
Value *Lineariser::unlessOverlaid(Value *Shadow, Value &V, Leaf Slot) {
  if (!Slot.Ty->isPointerTy() || !mayBeOverlaid(V, Slot))
    return Shadow;
  Value *Own = materialise(nullptr, &V, Slot);
  return B.CreateSelect(B.CreateICmpEQ(Shadow, overlayOf(Own)), Own, Shadow);
}

/// The shadow of the pointer \p V, given what was \p Loaded for it. That is null if the pointer was
/// in global memory before the request.
Value *Lineariser::orOverlaid(Value *Loaded, Value &V, Leaf Slot) {
  auto IsAmbient = [](const Place &P) { return P.Obj->isAmbient(); };
  const bool Overlaid = mayBeOverlaid(V, Slot);
  if (isDevice(*F.getParent()) ||
      (!Overlaid && none_of(Active.Pointers.targets(&V, Slot.Offset), IsAmbient)))
    return Loaded;
  Value *Own = materialise(nullptr, &V, Slot), *Default = Overlaid ? overlayOf(Own) : Own;
  if (!Loaded)
    return Default;
  // On its way through a union, a null may have been taken for floats and given their tag.
  Value *IsNone = B.CreateICmpSLE(Loaded, Constant::getNullValue(Slot.Ty));
  return B.CreateSelect(B.CreateOr(IsNone, B.CreateICmpEQ(Loaded, Own)), Default, Loaded);
}

void Lineariser::checkVariables(const Program &P, ArrayRef<Instruction *> InOrder) {
  const bool Device = isDevice(*F.getParent());
  SmallPtrSet<const Object *, 4> Seen;
  // The order of the accesses in other functions isn't known.
  for (const Transfer &T : Active.Pointers.transfers())
    if (!Device && T.To.InMemory && T.At->getFunction() != P.Root.F)
      for (const Place &At : Active.Pointers.places(T.To))
        Seen.insert(At.Obj);
  for (Instruction *I : InOrder)
    for (const Transfer &T : Active.Pointers.transfers(*I))
      for (const Place &At :
           Active.Pointers.places(T.From.InMemory && (Device || !T.isCopy()) ? T.From : T.To))
        if ((At.Obj->Kind == Object::Variable ||
             (At.Obj->Shadowable && !At.Obj->isAmbient() && !isOwnVariable(At.Obj->Origin) &&
              Active.Contents.of(T).hasFloats())) &&
            Seen.insert(At.Obj).second && isa<LoadInst, AtomicRMWInst>(I) &&
            Active.is(*At.Obj, Activity::Active))
          Diags.report(I,
                       "the variable " + quote(*At.Obj->Origin) + " is used before it is set, so " +
                           (Device ? "it may have the derivatives that an earlier request left"
                                   : "what an earlier call left there counts as a constant") +
                           "; set it in the differentiated function",
                       DS_Warning);
}

} // namespace adpass
