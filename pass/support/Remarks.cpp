#include "support/Remarks.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/DebugInfoMetadata.h"

namespace adpass {

static constexpr char PassName[] = "adpass";

/// Whether \p At is in a header of the compiler, of CUDA or of the system.
static bool isInLibrary(const DILocation &At) {
  const StringRef File = At.getFilename();
  return File.starts_with("/usr/") || File.contains("/lib/clang/") || File.contains("/c++/");
}

/// The innermost line at \p At that is the user's own.
static const DILocation *lineOf(const DILocation *At) {
  while (At && At->getInlinedAt() && (!At->getLine() || isInLibrary(*At)))
    At = At->getInlinedAt();
  return At && At->getLine() ? At : nullptr;
}

bool Remarks::isNew(const DILocation *At, const Twine &Text) {
  std::string Key = Text.str();
  if (At)
    raw_string_ostream(Key) << At->getFilename() << ':' << At->getLine() << ':' << At->getColumn();
  return Told.insert(Key).second;
}

void Remarks::tell(const DILocation *At, const BasicBlock &In, StringRef Name, const Twine &Text) {
  if (OptimizationRemarkEmitter::allowExtraAnalysis(In.getContext(), PassName) &&
      (At = lineOf(At)) && isNew(At, Text))
    In.getContext().diagnose(OptimizationRemark(PassName, Name, DebugLoc(At), &In) << Text.str());
}

void Remarks::warn(const Instruction &At, const Twine &Text) {
  if (const DILocation *Line = lineOf(At.getDebugLoc()); isNew(Line, Text))
    At.getContext().diagnose(DiagnosticInfoUnsupported(*At.getFunction(), "ADPass: " + Text,
                                                       DebugLoc(Line), DS_Warning));
}

} // namespace adpass
