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

/// Gives \p F a subprogram with no source behind it, in the module's unit if it has one.
void attachSubprogram(Function &F, StringRef Name);

/// Reports the problems of one request, each once.
class Diagnostics {
public:
  explicit Diagnostics(const CallBase &Request) : Request(Request) {}

  /// A fault in the request itself.
  void error(const Twine &Message) { report(nullptr, Message, DS_Error); }
  /// A fault at an instruction of the request's clones.
  void error(const Instruction &At, const Twine &Message) { report(&At, Message, DS_Error); }
  void report(const Instruction *At, const Twine &Message, DiagnosticSeverity Severity);

  bool failed() const { return Failed; }

private:
  const CallBase &Request;
  StringSet<> Reported;
  bool Failed = false;
};

} // namespace adpass
