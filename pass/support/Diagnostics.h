// Errors and warnings in the source's terms.
//
// The debug location of an inlined instruction lists the calls that led to it, so every clone is
// given locations, real or not, and a message reads its chain of calls from them.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DiagnosticInfo.h"

namespace adpass {

/// The demangled name of \p V, quoted.
std::string quote(const Value &V);
std::string quote(StringRef Symbol);

/// " at FILE:LINE:COLUMN", or "" if \p I has no line.
std::string positionOf(const Instruction &I);

/// Gives \p F a subprogram with no source behind it, in the module's unit if it has one.
void attachSubprogram(Function &F, StringRef Name);

/// Presents the code of the new function \p F as that of the function that it came from, inlined.
void adoptLocations(Function &F);

/// Reports the problems of one request or marked kernel, each once.
class Diagnostics {
public:
  explicit Diagnostics(const CallBase &Request)
      : In(*Request.getFunction()), Request(Request.getDebugLoc()) {}
  explicit Diagnostics(const Function &Kernel) : In(Kernel), OfKernel(true) {}

  /// These start afresh on a derivative that may never be used. Its errors become warnings that
  /// start with \p Preface, or nothing is said of it.
  void demoteErrors(StringRef Preface);
  void silence() { demoteErrors(""); }

  /// A fault in the request itself.
  void error(const Twine &Message) { report(nullptr, Message, DS_Error); }
  /// A fault at an instruction of the request's clones.
  void error(const Instruction &At, const Twine &Message) { report(&At, Message, DS_Error); }
  /// The same for a call to code that can't be seen.
  void unknownCode(const Instruction &At, const Twine &Message) {
    report(&At, Message, DS_Error, true);
  }
  void report(const Instruction *At, const Twine &Message, DiagnosticSeverity Severity,
              bool AtUnknownCode = false);

  /// A message that is held back.
  struct Held {
    std::string Message, Text;
    DebugLoc Where;
    DiagnosticSeverity Severity;
    SmallVector<std::string> Callers; ///< The symbols on the way to the request, innermost first.
    bool AtUnknownCode;               ///< It is about a call to code that can't be seen.
  };
  /// Keeps messages until release(), for an attempt that may be given up.
  void hold() { Holding = true; }
  ArrayRef<Held> held() const { return Messages; }
  void release();

  bool failed() const { return !FirstError.empty(); }
  StringRef firstError() const { return FirstError; }

private:
  const Function &In;
  DebugLoc Request;
  bool OfKernel = false;
  std::optional<StringRef> Optional;
  StringSet<> Reported;
  std::string FirstError;
  bool Holding = false;
  SmallVector<Held, 0> Messages;
};

} // namespace adpass
