// What `-Rpass=adpass` prints, and the warnings about code that is already differentiated.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/StringSet.h"

namespace adpass {

class Remarks {
public:
  /// Says \p Text at the source line of \p At, if it has one. Several derivatives may come from one
  /// line, but each thing is said once.
  void tell(const Instruction &At, StringRef Name, const Twine &Text) {
    tell(At.getDebugLoc(), *At.getParent(), Name, Text);
  }
  void tell(const DILocation *At, const BasicBlock &In, StringRef Name, const Twine &Text);
  void warn(const Instruction &At, const Twine &Text);

private:
  bool isNew(const DILocation *At, const Twine &Text);

  StringSet<> Told;
};

} // namespace adpass
