// A marked kernel must have a forward derivative. It may lack the others, since no request may ever
// ask for them; one that does then stops the program.

#include "Server.h"
#include "analyse/Launches.h"
#include "prepare/Limits.h"
#include "rules/Library.h"
#include "support/Options.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

using namespace runtime;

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
  P.Functions.pop_back_n(P.Adaptors.size());
  P.Root.Params.append(to_vector(P.Root.Params));
  for (Function *F : P.Functions)
    runPasses(*F, "instsimplify,adce,simplifycfg");
  return footprintsOf(P, NumPointers, PointsTo(P), nullptr);
}

static bool hasEffects(const Program &P) {
  return any_of(P.Functions, [](Function *F) {
    const BlockSet Returning = returningBlocks(*F);
    return any_of(instructions(F), [&](const Instruction &I) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        return isa<AtomicRMWInst, AtomicCmpXchgInst>(I) && !I.use_empty();
      const StringRef Name = Call->getCalledOperand()->getName();
      return Returning.contains(I.getParent()) &&
             (Name == "vprintf" || Name.contains("sreg.clock") || Name.contains("globaltimer") ||
              classify(*Call) == CallKind::Opaque);
    });
  });
}

static bool rewrites(const Footprints &Replay) {
  return any_of(Replay, [](const Footprint &F) { return F.Direct & Writes; });
}

Function *Server::addVariant(const KernelParameters &Params, Variant V, StringRef Name,
                             Function *Root, KernelFindings &Found) {
  Function *Kernel = createVariant(Params, V, variantName(Name, V), Root);
  Derivatives.push_back({{Kernel}});
  Found.Missing |= uint64_t{!Root} << V;
  return Kernel;
}

Function *Server::deriveReplay(const KernelParameters &Params, Variant V, KernelFindings &Found,
                               Diagnostics &Diags) {
  Program P = prepare(createEntry(Params, V), Mode::Reverse, Diags);
  checkContests(P, Found.Primal, Diags);
  if (!derive(P, {Mode::Reverse}, Diags))
    return nullptr;
  (V == Reverse ? Found.Reverse : Found.ReverseApart) = inspectReplay(P);
  checkReplay(P, Diags);
  return P.Root.F;
}

void Server::serveKernel(Function &Kernel) {
  const StringRef Name = Kernel.getName();
  Diagnostics Diags(Kernel);
  if (Kernel.getParent()->getFunction(variantName(Name, Forward)) || !checkLimits(Kernel, Diags))
    return;
  serveAll(Kernel);
  const size_t Earlier = Derivatives.size();
  const KernelParameters Params(Kernel);
  const Footprints Nothing(Params.Pointers.size());
  Program First = prepare(createEntry(Params, Forward), Mode::Forward, Diags);
  KernelFindings Found{inspectPrimal(Params, First, Diags), Nothing, Nothing, hasEffects(First)};
  if (!derive(First, {Mode::Forward}, Diags))
    return;
  addVariant(Params, Forward, Name, First.Root.F, Found);

  Diags.demoteErrors("this kernel has a derivative in forward mode only: ");
  Function *Root = deriveReplay(Params, Reverse, Found, Diags);
  const KernelParameters Reversed(*addVariant(Params, Reverse, Name, Root, Found));
  Found.Reason = Diags.firstError();

  Diags.silence();
  // Memory that may be read again under another name must be written again, and saved.
  const bool WorthIt = rewrites(Found.Reverse) && Params.Pointers.size() > 1;
  addVariant(Params, ReverseApart, Name,
             WorthIt ? deriveReplay(Params, ReverseApart, Found, Diags) : nullptr, Found);

  Diags.silence();
  if (Root) {
    Program Second = prepare(createEntry(Reversed, ForwardOverReverse), Mode::Forward, Diags);
    Root = derive(Second, {Mode::Forward}, Diags) ? Second.Root.F : nullptr;
    Found.Reason = Diags.firstError();
  }
  addVariant(Reversed, ForwardOverReverse, Name, Root, Found);
  Summaries.emplace_back(Params, Found);
  if (!Deterministic)
    return;
  // The ledger comes last, since the variant of the second order doesn't take it.
  createSettle(Kernel);
  for (Derivative &D : drop_begin(Derivatives, Earlier))
    if (Function *&F = D.Functions.front();
        variantOf(*F) == Reverse || variantOf(*F) == ReverseApart)
      F = addLedger(*F);
}

} // namespace adpass
