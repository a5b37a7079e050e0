// Applies the program's own rules to the calls under a request, as its functions are cloned.
//
// A call to a function with a rule goes to a substitute, or to a wrapper around adaptors. Within a
// substitute for f, f is itself again. Its clone there stays a function, and remembers what it
// stands for, so that an outer request applies the rule in its turn.
#pragma once

#include "requests/Request.h"

namespace adpass {

class Substitution {
public:
  /// What the clones of one function differ in.
  struct Context {
    StringRef Detachment; ///< Always, Once or "".
    StringRef Within;     ///< The names of the functions whose substitutes lead here.
  };

  Substitution(Mode Direction, Diagnostics &Diags) : Direction(Direction), Diags(Diags) {}
  Substitution(const Substitution &) = delete;
  ~Substitution();

  /// Redirects each call in \p F whose callee has a rule, or replaces it with an operation.
  void apply(Function &F, function_ref<bool(Function *)> IsClone);

  static Context contextOf(const CallBase &Call);
  /// Puts the new \p Clone of \p Original in a context.
  static void enter(Function &Clone, const Function &Original, Context In);
  /// Whether inlining \p Call would lose a mark of its callee.
  static bool isBoundary(const CallBase &Call);

  SmallVector<Function *, 0> Adaptors;

private:
  void apply(CallBase &Call);
  Function *standInFor(Function &F, CallBase &Call);

  const Mode Direction;
  Diagnostics &Diags;
  DenseMap<Function *, Function *> Wrappers;
};

/// Removes from \p F what only holds for the request that has just been linearised.
void endSubstitution(Function &F);

} // namespace adpass
