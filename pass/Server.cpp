#include "Server.h"

#include "analyse/Overwrites.h"
#include "analyse/Print.h"
#include "prepare/Limits.h"
#include "storage/Storage.h"
#include "support/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"

namespace adpass {

static cl::list<std::string>
    PrintAfter("adpass-print-after", cl::CommaSeparated, cl::value_desc("stages"),
               cl::desc("Print each derivative after these stages: prepare, analyse, "
                        "linearise, transpose, storage"));

static void print(StringRef Stage, const Program &P, const Activity *Active = nullptr) {
  if (!is_contained(PrintAfter, Stage))
    return;
  for (const Function *F : P.Functions) {
    errs() << "; ADPass: after " << Stage << '\n';
    Active ? printAnalyses(errs(), *F, *Active) : F->print(errs());
  }
}

/// Turns the functions of \p P into its derivative, unless it reports an error.
static void differentiate(Program &P, const Directions &R, Diagnostics &Diags, Remarks &Said) {
  const PointsTo Pointers(P);
  const Types Contents(P, Pointers);
  const Activity Active(P, Pointers, Contents);
  const Overwrites Order = analyseOverwrites(P, Active);
  print("analyse", P, &Active);

  SmallVector<LinearFunction, 0> Linear = linearise(P, Active, Diags);
  for (Instruction *Store : Order.Unneeded)
    Store->eraseFromParent();
  if ((R.Width > 1 || R.Join) &&
      any_of(Linear, [](const LinearFunction &L) { return L.has(Step::Launch); }))
    Diags.error("a launch can be differentiated in one direction at a time; make a request for "
                "each, or use ad_width inside the kernel");
  if (Diags.failed())
    return;
  if (R.Width > 1)
    widen(P, Linear, R.Width);
  for (LinearFunction &L : Linear)
    if (R.Join)
      useLabels(L, *R.Join, Diags);
  print("linearise", P);
  if (R.Direction == Mode::Forward)
    return;

  std::vector<Sweeps> All = transpose(P, Linear, Order, Diags);
  print("transpose", P);
  for (Sweeps &S : All)
    planStorage(S, Said);
  print("storage", P);
}

Program Server::prepare(const Entry &Root, Diagnostics &Diags) {
  Program P = adpass::prepare(Root, [&](Function &F) { serveAll(F); }, Diags);
  print("prepare", P);
  return P;
}

bool Server::derive(Program &P, const Directions &Wanted, Diagnostics &Diags) {
  const std::string Name = quote(*P.Root.F);
  const bool Mixed =
      Wanted.Direction == Mode::Forward || any_of(P.Functions, [](Function *F) {
        return any_of(instructions(F), [](const Instruction &I) { return isSharedAccess(I); });
      });
  if (!Diags.failed())
    differentiate(P, Wanted, Diags, Said);
  if (!Diags.failed() && !finalise(P.Functions))
    Diags.error("the derivative of " + Name +
                " came out as invalid IR, which is a bug in ADPass; please report it");
  if (Diags.failed())
    eraseFunctions(P.Functions);
  else
    Derivatives.push_back({P.Functions, Mixed});
  return !Diags.failed();
}

bool Server::serve(CallBase &Call) {
  Diagnostics Diags(Call);
  const std::optional<Request> R = parseRequest(Call, Diags);
  if (!R || !checkLimits(*R->Target, Diags))
    return false;
  Program P = prepare(createEntry(*R), Diags);
  if (!derive(P, {R->Direction, R->Width, R->Join}, Diags))
    return false;
  replaceRequest(*R, *P.Root.F);
  return true;
}

void Server::serveAll(Function &F) {
  SmallVector<WeakVH> Requests;
  for (Instruction &I : make_filter_range(instructions(F), isRequest))
    Requests.push_back(&I);
  for (Value *Call : Requests) {
    if (!Call || retireInWrapper(*cast<CallBase>(Call)) || !Open.insert(Call).second)
      continue;
    if (!serve(*cast<CallBase>(Call)))
      discardRequest(*cast<CallBase>(Call));
    Open.erase(Call);
  }
}

} // namespace adpass
