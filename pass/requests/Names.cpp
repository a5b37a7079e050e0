#include "requests/Names.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Transforms/Utils/GlobalStatus.h"

namespace adpass {

bool mentions(StringRef Name, StringRef Word) {
  return Name.contains(("__ad_" + Word).str()) || Name.contains(("__enzyme_" + Word).str());
}

std::optional<std::pair<Mode, Half>> modeOf(const Function &Intrinsic) {
  const StringRef Name = Intrinsic.getName();
  if (Name.contains("__fwddiff") || Name.contains("__enzyme_fwddiff"))
    return {{Mode::Forward, Half::Both}};
  if (Name.contains("__autodiff") || Name.contains("__enzyme_autodiff"))
    return {{Mode::Reverse, Half::Both}};
  if (mentions(Name, "augmentfwd"))
    return {{Mode::Reverse, Half::First}};
  if (mentions(Name, "reverse"))
    return {{Mode::Reverse, Half::Second}};
  return std::nullopt;
}

bool isIntrinsic(const Function &F) {
  return F.isDeclaration() && F.getName().contains("__") && (modeOf(F) || !adviceFor(F).empty());
}

static std::optional<Marker> markerNamed(const GlobalVariable &G) {
  const std::string Qualified = demangle(G.getName());
  StringRef Name = Qualified;
  Name = Name.substr(Name.rfind(':') + 1);
  if (!Name.consume_front("ad_") && !Name.consume_front("enzyme_"))
    return std::nullopt;
  if (!adviceFor(G).empty())
    return Marker::Refused;
  return StringSwitch<std::optional<Marker>>(Name)
      .Case("const", Marker::Const)
      .Case("dup", Marker::Dup)
      .Case("dupnoneed", Marker::DupNoNeed)
      .Case("out", Marker::Out)
      .Case("primal_return", Marker::PrimalReturn)
      .Case("noret", Marker::NoPrimalReturn)
      .Case("const_return", Marker::ConstReturn)
      .Case("runtime_activity", Marker::Ignored)
      .Case("strong_zero", Marker::Ignored)
      .Case("active_return", Marker::Ignored)
      .Case("dup_return", Marker::Ignored)
      .Case("dupv", Marker::Strided)
      .Case("dupnoneedv", Marker::StridedNoNeed)
      .Case("width", Marker::Width)
      .Case("join", Marker::Join)
      .Default(std::nullopt);
}

/// The one value that is ever stored in \p Local, or null.
static Value *onlyValueOf(AllocaInst &Local) {
  Value *Stored = nullptr;
  for (User *U : Local.users()) {
    auto *Store = dyn_cast<StoreInst>(U);
    if (Store && Store->getPointerOperand() == &Local && !Stored)
      Stored = Store->getValueOperand();
    else if (!isa<LoadInst>(U) && !cast<Instruction>(U)->isLifetimeStartOrEnd())
      return nullptr;
  }
  return Stored;
}

Value *origin(Value *V) {
  for (SmallPtrSet<Value *, 4> Seen; Seen.insert(V).second;) {
    V = V->stripPointerCastsAndAliases();
    if (isa<SExtInst, ZExtInst>(V))
      V = cast<CastInst>(V)->getOperand(0);
    else if (auto *Load = dyn_cast<LoadInst>(V))
      if (auto *Local = dyn_cast<AllocaInst>(Load->getPointerOperand()))
        if (Value *Stored = onlyValueOf(*Local))
          V = Stored;
  }
  return V;
}

GlobalVariable *markerVariable(Value *V) {
  V = origin(V);
  if (auto *Load = dyn_cast<LoadInst>(V))
    V = origin(Load->getPointerOperand());
  auto *G = dyn_cast<GlobalVariable>(V);
  return G && markerNamed(*G) ? G : nullptr;
}

std::optional<Marker> markerOf(Value *V) {
  const GlobalVariable *G = markerVariable(V);
  return G ? markerNamed(*G) : std::nullopt;
}

Function *knownFunction(Value *V) {
  V = origin(V);
  // A lambda with no captures converts to a pointer through a function that just returns it.
  if (auto *Call = dyn_cast<CallBase>(V))
    if (Function *F = calleeOf(*Call); F && F->size() == 1 && returnOf(*F) && !F->isInterposable())
      V = returnOf(*F)->getReturnValue();
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    const DataLayout &DL = Load->getDataLayout();
    APInt Offset(DL.getIndexTypeSizeInBits(Load->getPointerOperandType()), 0);
    auto *G = dyn_cast<GlobalVariable>(
        Load->getPointerOperand()->stripAndAccumulateConstantOffsets(DL, Offset, true));
    GlobalStatus Status;
    if (!G || !G->hasDefinitiveInitializer() ||
        !(G->isConstant() || (G->hasLocalLinkage() && !GlobalStatus::analyzeGlobal(G, Status) &&
                              Status.StoredType == GlobalStatus::NotStored)))
      return nullptr;
    V = ConstantFoldLoadFromConst(G->getInitializer(), Load->getType(), Offset, DL);
  }
  return V ? dyn_cast<Function>(V->stripPointerCastsAndAliases()) : nullptr;
}

void defineMarkers(Module &M) {
  for (GlobalVariable &G : M.globals())
    if (G.isDeclaration() && G.getValueType()->isSized() && markerNamed(G) &&
        !G.isExternallyInitialized()) {
      G.setInitializer(Constant::getNullValue(G.getValueType()));
      G.setLinkage(GlobalValue::InternalLinkage);
    }
}

} // namespace adpass
