// Takes each request, and each variant of a marked kernel, through the stages.
#pragma once

#include "lower/Lower.h"
#include "prepare/Prepare.h"
#include "requests/Kernels.h"

namespace adpass {

/// What is asked of a derivative, beside its entry.
struct Directions {
  Mode Direction;
  unsigned Width = 1;
  Function *Join = nullptr;
};

/// Serves requests from the inside out: those under a request first, so that it finds their
/// derivatives, not yet lowered, as ordinary code.
class Server {
public:
  explicit Server(bool LinksLater) : LinksLater(LinksLater) {}

  void serveAll(Function &F);
  /// Gives the marked \p Kernel its variants and its summary.
  void serveKernel(Function &Kernel);

  SmallVector<Derivative> Derivatives;
  std::vector<std::pair<KernelParameters, KernelFindings>> Summaries;
  Remarks Said;

private:
  Program prepare(const Entry &Root, Mode Direction, Diagnostics &Diags,
                  Candidates *Targets = nullptr);
  /// Turns \p P into its derivative and adds that to the list, or else erases it.
  bool derive(Program &P, const Directions &Wanted, Diagnostics &Diags);
  void serve(CallBase &Call);
  Function *addVariant(const KernelParameters &Params, runtime::Variant V, StringRef Name,
                       Function *Root, KernelFindings &Found);
  /// The root of a reverse variant's derivative, or null.
  Function *deriveReplay(const KernelParameters &Params, runtime::Variant V, KernelFindings &Found,
                         Diagnostics &Diags);

  const bool LinksLater; ///< The pass may run again on the whole program.
  SmallPtrSet<Value *, 4> Open;
};

} // namespace adpass
