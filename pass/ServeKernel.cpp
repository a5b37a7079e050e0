// A marked kernel must have a forward derivative. It may lack the others, since no request may ever
// ask for them; one that does then stops the program.

#include "Server.h"
#include "analyse/Launches.h"
#include "prepare/Limits.h"

namespace adpass {

using namespace runtime;
using Footprints = SmallVector<Footprint>;

/// Checks the prepared kernel \p P, and says what it touches.
static Footprints inspectPrimal(const KernelParameters &Params, const Program &P,
                                Diagnostics &Diags) {
  SmallVector<char> Slots(Params.Pointers.size(), ToAnything);
  for (auto [I, Spelled] : enumerate(pointerTypes(Params.Kernel)))
    for (auto [Slot, L] : zip(Slots, Params.Pointers))
      if (Params.Struct->getElementType(I)->isPointerTy() && L.Offset == Params.offsetOf(I))
        Slot = Spelled.first;
  const PointsTo Pointers(P);
  const Types Contents(P, Pointers);
  checkKernel(P, Slots, Pointers, Contents, Diags);
  return footprintsOf(P, Slots.size(), Pointers, &Contents);
}

/// What is left of the kernel's own accesses in its reverse derivative \p P.
static Footprints inspectReplay(Program P) {
  const unsigned NumPointers = P.Root.Params.size() - 1;
  P.Root.Params.append(to_vector(P.Root.Params));
  for (Function *F : P.Functions)
    runPasses(*F, "instsimplify,adce,simplifycfg");
  return footprintsOf(P, NumPointers, PointsTo(P), nullptr);
}

static bool rewrites(const Footprints &Replay) {
  return any_of(Replay, [](const Footprint &F) { return F.Direct & Writes; });
}

Function *Server::addVariant(const KernelParameters &Params, Variant V, StringRef Name,
                             Function *Root) {
  Function *Kernel = createVariant(Params, V, variantName(Name, V), Root);
  Derivatives.push_back({{Kernel}});
  return Kernel;
}

void Server::serveKernel(Function &Kernel) {
  const StringRef Name = Kernel.getName();
  Diagnostics Diags(Kernel);
  if (Kernel.getParent()->getFunction(variantName(Name, Forward)) || !checkLimits(Kernel, Diags))
    return;
  serveAll(Kernel);
  const KernelParameters Params(Kernel);
  SmallVector<Footprints> Touched(3, Footprints(Params.Pointers.size()));
  Program P = prepare(createEntry(Params, Forward), Diags);
  Touched[Forward] = inspectPrimal(Params, P, Diags);
  if (!derive(P, {Mode::Forward}, Diags))
    return;
  addVariant(Params, Forward, Name, P.Root.F);

  uint64_t Missing = 0;
  std::string Reason;
  auto Attempt = [&](const KernelParameters &Of, Variant V, bool Wanted) {
    bool Made = false;
    if (Wanted) {
      P = prepare(createEntry(Of, V), Diags);
      Made = derive(P, {V == ForwardOverReverse ? Mode::Forward : Mode::Reverse}, Diags);
      Reason = Made || V == ReverseApart ? Reason : Diags.firstError().str();
    }
    if (Made && V != ForwardOverReverse) {
      Touched[V] = inspectReplay(P);
      checkReplay(P, Diags);
    }
    Missing |= uint64_t{!Made} << V;
    return addVariant(Of, V, Name, Made ? P.Root.F : nullptr);
  };
  Diags.startOptional("this kernel has a derivative in forward mode only: ");
  Function *Reversed = Attempt(Params, Reverse, true);
  // Memory that may be read again under another name must be written again, and saved.
  Diags.startOptional("");
  Attempt(Params, ReverseApart, rewrites(Touched[Reverse]) && Params.Pointers.size() > 1);
  Diags.startOptional("");
  Attempt(KernelParameters(*Reversed), ForwardOverReverse, !(Missing >> Reverse & 1));
  exportSummary(Params, Touched, Missing, Reason);
}

} // namespace adpass
