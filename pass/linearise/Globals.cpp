// The shadows of global memory. Each request has its own, which start as zeros on the host.
//
// A variable gets a second variable. What global pointers lead to has no known extent, so its
// shadow is the runtime's overlay, which is found from the primal address. So is that of any
// variable or allocation which those pointers may lead to.

#include "linearise/Lineariser.h"
#include "support/Operations.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

void createGlobalShadows(Program &P, const Activity &Active) {
  for (const Object &Obj : Active.Pointers.objects())
    if ((Obj.Kind == Object::Variable || Obj.Kind == Object::Global) &&
        Active.is(Obj, Activity::Shadowed) && !Active.isOverlaid(Obj))
      P.Shadows[Obj.Origin] = createShadowVariable(*cast<GlobalVariable>(Obj.Origin));
  if (!Active.isOverlaid(Active.Pointers.ambient()))
    return;
  Type *Ptr = PointerType::get(P.Root.F->getContext(), 0);
  P.Shadows[nullptr] = new GlobalVariable(
      *P.Root.F->getParent(), Ptr, false, GlobalValue::InternalLinkage, Constant::getNullValue(Ptr),
      "adpass_overlay", nullptr, GlobalValue::GeneralDynamicTLSModel);
}

Value *Lineariser::overlayOf(Value *Pointer) {
  return createPure(B, "overlay", Pointer->getType(), {Overlay, Pointer});
}

void Lineariser::defineGlobals(const Program &P) {
  SetVector<Value *> Named;
  for (Instruction &I : instructions(F))
    Named.insert_range(make_filter_range(I.operand_values(), IsaPred<GlobalValue>));
  B.SetInsertPoint(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (auto [Variable, Shadow] : P.Shadows)
    if (&F != P.Root.F && !Variable)
      Overlay = B.CreateLoad(B.getPtrTy(), Shadow);
    else if (!Variable)
      B.CreateStore(Overlay = createOverlay(B), Shadow);
    else if (&F == P.Root.F && !isDevice(*F.getParent()))
      B.CreateMemSet(Shadow, B.getInt8(0), sizeOf(Shadow->getValueType(), DL), {});
  for (Value *G : Named)
    for (const Place &At : Active.Pointers.targets(G))
      if (Active.isOverlaid(*At.Obj))
        define(*G, {0, G->getType()}, overlayOf(G));
      else if (Value *Shadow = P.Shadows.lookup(At.Obj->Origin))
        define(*G, {0, G->getType()}, byteOffset(B, Shadow, At.At.Base));
}

/// A pointer that was in global memory before the request has no shadow pointer there.
Value *Lineariser::orAmbient(Value *Loaded, Value &V, Leaf Slot) {
  const Places Targets = Active.Pointers.targets(&V, Slot.Offset);
  if (isDevice(*F.getParent()) ||
      none_of(Targets, [](const Place &P) { return P.Obj->isAmbient(); }))
    return Loaded;
  Value *Own = materialise(nullptr, &V, Slot), *Default = Overlay ? overlayOf(Own) : Own;
  if (!Loaded)
    return Default;
  // On its way through a union, a null may have been taken for floats and given their tag.
  Value *IsNone = B.CreateICmpSLE(Loaded, Constant::getNullValue(Slot.Ty));
  return B.CreateSelect(B.CreateOr(IsNone, B.CreateICmpEQ(Loaded, Own)), Default, Loaded);
}

} // namespace adpass
