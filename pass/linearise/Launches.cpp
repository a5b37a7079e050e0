// The rule for a kernel launch: it is given the shadow of each of its packs.

#include "analyse/Launches.h"
#include "linearise/Lineariser.h"

namespace adpass {

static void checkUnmarked(const Launch &L, const Activity &Active, Diagnostics &Diags) {
  bool InArguments = Active.reaches(*L.get(Launch::Pack), Activity::Active), InVariables = false;
  for (const Reached &R : reachedBy(L, L.get(Launch::Pack), Active.Pointers))
    if (!R.is(runtime::ToWords) || Active.Contents.mayHoldFloats(*R.At.Obj))
      (R.Slot < L.numArgumentSlots() ? InArguments : InVariables) |= Active.carriesInto(R);
  // The host can't see which variables a kernel uses, so it goes by the look of its parameters.
  const StringRef Arguments = L.slots().take_front(L.numArgumentSlots());
  const size_t Integers = count_if(Arguments, runtime::isIntegerSlot);
  const bool MovesIntegers =
      Integers && Integers + Arguments.count(runtime::NoPointer) == Arguments.size();
  const std::string Advice = "; add AD_DIFFERENTIABLE, or __attribute__((annotate("
                             "\"ad_differentiable\"))), where it is declared";
  if (InArguments || (InVariables && !MovesIntegers))
    Diags.error(*L.Call, "the kernel " + L.name() +
                             " is launched on active data, but isn't marked" + Advice);
  else if (InVariables)
    Diags.report(L.Call,
                 "the kernel " + L.name() +
                     " isn't marked, and may use a device variable that is active" + Advice,
                 DS_Warning);
}

/// Whether a kernel could move active numbers without seeing that they are numbers.
static bool copiesAsIntegers(ArrayRef<Reached> All, const Activity &Active) {
  auto Disguised = make_filter_range(All, [&](const Reached &R) {
    return runtime::isIntegerSlot(R.Kind) && Active.Contents.mayHoldFloats(*R.At.Obj);
  });
  return any_of(Disguised, [&](const Reached &R) { return Active.carriesInto(R); }) &&
         any_of(Disguised, [](const Reached &R) { return R.isWritable(); });
}

void Lineariser::launch(const Launch &L) {
  CallBase &Call = *L.Call;
  const SmallVector<Reached> All = reachedBy(L, L.get(Launch::Pack), Active.Pointers);
  if (isDetached(Call)) {
    if (any_of(All, [&](const Reached &R) { return R.isWritable() && Active.carriesInto(R); }))
      Diags.report(&Call,
                   "an inactive function launches " + L.name() +
                       ", and what that overwrites keeps its derivative; make its inputs const",
                   DS_Warning);
    return;
  }
  if (!L.isMarked())
    return checkUnmarked(L, Active, Diags);
  if (copiesAsIntegers(All, Active))
    Diags.report(&Call,
                 "the kernel " + L.name() +
                     " is given active numbers as integers, and any that it moves lose their "
                     "derivatives; declare its parameters with a floating type",
                 DS_Warning);
  for (const Reached &R : All)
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
