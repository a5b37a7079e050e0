#include "support/Diagnostics.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

std::string quote(StringRef Symbol) {
  Symbol.consume_front("adpass.");
  std::string Name = demangle(Symbol);
  if (const size_t At = Name.find(StubPrefix); At != std::string::npos)
    Name.erase(At, StubPrefix.size());
  return "'" + Name + "'";
}

std::string quote(const Value &V) { return quote(V.getName()); }

void attachSubprogram(Function &F, StringRef Name) {
  LLVMContext &Ctx = F.getContext();
  // A unit that only tracks locations for remarks counts too.
  const NamedMDNode *Units = F.getParent()->getNamedMetadata("llvm.dbg.cu");
  auto *Unit =
      Units && Units->getNumOperands() ? cast<DICompileUnit>(Units->getOperand(0)) : nullptr;
  DIFile *File = Unit ? Unit->getFile() : nullptr;
  auto *Type = DISubroutineType::get(Ctx, DINode::FlagZero, 0, MDTuple::get(Ctx, {}));
  F.setSubprogram(DISubprogram::getDistinct(
      Ctx, File, Name, "", File, 0, Type, 0, nullptr, 0, 0, DINode::FlagArtificial,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagLocalToUnit, Unit));
}

void adoptLocations(Function &F) {
  attachSubprogram(F, F.getName());
  LLVMContext &Ctx = F.getContext();
  DILocation *Call = DILocation::getDistinct(Ctx, 0, 0, F.getSubprogram());
  DenseMap<const MDNode *, MDNode *> Cache;
  for (Instruction &I : instructions(F)) {
    I.setMetadata(LLVMContext::MD_loop, nullptr);
    if (const DebugLoc &Loc = I.getDebugLoc())
      I.setDebugLoc(DILocation::get(Ctx, Loc.getLine(), Loc.getCol(), Loc.getScope(),
                                    DebugLoc::appendInlinedAt(Loc, Call, Ctx, Cache)));
  }
}

/// The location of \p At, then those of the calls that lead to it, innermost first.
static SmallVector<const DILocation *> callChain(const Instruction *At) {
  SmallVector<const DILocation *> Chain;
  SmallPtrSet<const Function *, 8> Seen;
  while (At) {
    for (const DILocation *Loc = At->getDebugLoc(); Loc; Loc = Loc->getInlinedAt())
      if (!Loc->getScope()->getSubprogram()->getName().starts_with("adpass."))
        Chain.push_back(Loc);
    const Function *F = At->getFunction();
    Seen.insert(F);
    At = nullptr;
    for (const User *U : F->users())
      if (const auto *Call = dyn_cast<CallBase>(U); Call && !Seen.contains(Call->getFunction()))
        At = Call;
  }
  return Chain;
}

static StringRef symbolAt(const DILocation *Loc) {
  const DISubprogram *SP = Loc->getScope()->getSubprogram();
  return SP->getLinkageName().empty() ? SP->getName() : SP->getLinkageName();
}

/// Whether \p Loc is in the C++ header's own functions, which would only bury the user's.
static bool isInHeader(const DILocation *Loc) {
  const StringRef Symbol = symbolAt(Loc).ltrim("_ZNK");
  return Symbol.starts_with("2ad6detail") ||
         (Symbol.contains("adpass_rule_") && symbolAt(Loc).starts_with("_ZN"));
}

static std::string positionOf(const DILocation *Loc) {
  if (!Loc || !Loc->getLine())
    return "";
  return (" at " + Loc->getFilename() + ":" + Twine(Loc->getLine()) + ":" + Twine(Loc->getColumn()))
      .str();
}

std::string positionOf(const Instruction &I) { return positionOf(I.getDebugLoc()); }

void Diagnostics::demoteErrors(StringRef Preface) {
  Optional = Preface;
  FirstError.clear();
}

void Diagnostics::report(const Instruction *At, const Twine &Message, DiagnosticSeverity Severity,
                         bool AtUnknownCode) {
  if (Severity == DS_Error && !failed())
    FirstError = Message.str();
  if (Optional && Optional->empty())
    return;
  SmallVector<const DILocation *> Chain = callChain(At);
  SmallVector<std::string> Callers(map_range(Chain, symbolAt));
  erase_if(Chain, isInHeader);
  const auto *Known = find_if(Chain, [](const DILocation *Loc) { return Loc->getLine(); });
  const DebugLoc Where = Known != Chain.end() ? DebugLoc(*Known) : Request;

  std::string Text;
  raw_string_ostream OS(Text);
  OS << "ADPass: " << (Severity == DS_Error ? Optional.value_or("") : "") << Message;
  for (const DILocation *Loc : Chain)
    OS << "\n  note: " << (Loc == Chain.front() ? "in " : "called from ") << quote(symbolAt(Loc))
       << positionOf(Loc);
  OS << "\n  note: " << (OfKernel ? "for the marked kernel " : "requested in ") << quote(In)
     << positionOf(Request);
  if (Reported.insert(Text).second)
    Messages.push_back(
        {Message.str(), Text, Where, Optional ? DS_Warning : Severity, Callers, AtUnknownCode});
  if (!Holding)
    release();
}

void Diagnostics::release() {
  for (const Held &H : std::exchange(Messages, {}))
    In.getContext().diagnose(DiagnosticInfoUnsupported(In, H.Text, H.Where, H.Severity));
  Holding = false;
}

} // namespace adpass
