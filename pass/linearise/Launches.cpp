// The rule for a kernel launch: it is given the shadow of each of its packs.

#include "analyse/Launches.h"
#include "linearise/Lineariser.h"

namespace adpass {

/// Whether an unmarked kernel could do anything with active numbers.
static bool touchesActiveData(const Launch &L, const Activity &Active) {
  const StringRef Arguments = L.slots().take_front(L.numArgumentSlots());
  // The host can't see which variables a kernel uses, so it goes by the look of its parameters.
  const bool MovesIntegers = Arguments.find_first_not_of("-iI") == StringRef::npos &&
                             Arguments.find_first_of("iI") != StringRef::npos;
  return Active.reaches(*L.get(Launch::Pack), Activity::Active) ||
         any_of(reachedBy(L, L.get(Launch::Pack), Active.Pointers), [&](const Reached &R) {
           return Active.carriesInto(R) && !(MovesIntegers && R.Slot >= Arguments.size());
         });
}

void Lineariser::launch(const Launch &L) {
  CallBase &Call = *L.Call;
  if (!L.isMarked()) {
    if (touchesActiveData(L, Active))
      Diags.error(Call, "the kernel " + L.name() +
                            " is launched on active data, but isn't marked; add AD_DIFFERENTIABLE, "
                            "or __attribute__((annotate(\"ad_differentiable\"))), where it is "
                            "declared");
    return;
  }
  for (const Reached &R : reachedBy(L, L.get(Launch::Pack), Active.Pointers))
    checkReadOf(Call, *R.At.Obj);
  Value *Pack = L.get(Launch::Pack), *Adjoints = L.get(Launch::Adjoints);
  if (!shadowOf(Pack) && !(Adjoints && shadowOf(Adjoints)))
    return;
  if (L.get(Launch::Tangents))
    return Diags.error(Call, "a launch can be differentiated once, or by forward over reverse; "
                             "nest the requests inside the kernel");
  B.SetInsertPoint(&Call);
  Call.setArgOperand(Launch::Tangents, materialise(Pack, {0, Pack->getType()}));
  if (Adjoints)
    Call.setArgOperand(Launch::AdjointTangents, materialise(Adjoints, {0, Pack->getType()}));
  step(&Call, Step::Launch);
}

} // namespace adpass
