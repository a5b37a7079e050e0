// The globals and annotations through which a program registers rules.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Each text that \p M annotates a function or a variable with: \p Visit gets that global, and then
/// the annotation's other arguments.
void forEachAnnotation(Module &M, function_ref<void(StringRef, ArrayRef<Constant *>)> Visit);

bool isRegistration(const GlobalVariable &G);

class Registrations {
public:
  /// Gives the registered functions the marks of rules/Custom.h.
  Registrations(Module &M, bool MayBeLinked);

  bool empty() const { return Marked.empty(); }

  /// For a module that may have been optimised.
  void warnIfInlined() const;
  /// Keeps the optimiser from looking into those functions before the linker has served requests.
  void keepForLinker();
  /// Drops what only the plugin needs, so that a header may register rules for several files.
  void retire();

private:
  /// Returns what is wrong with the registration, or "".
  StringRef enrol(StringRef Name, ArrayRef<Constant *> Entries);

  Module &M;
  SmallVector<GlobalVariable *> Variables;
  SmallVector<WeakVH> Marked;
};

} // namespace adpass
