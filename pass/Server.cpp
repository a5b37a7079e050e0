#include "Server.h"

#include "analyse/Foreign.h"
#include "analyse/Overwrites.h"
#include "analyse/Print.h"
#include "checkpoint/Checkpoint.h"
#include "prepare/Limits.h"
#include "prepare/Substitution.h"
#include "revise/Revise.h"
#include "storage/Storage.h"
#include "support/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"

namespace adpass {

static cl::list<std::string>
    PrintAfter("adpass-print-after", cl::CommaSeparated, cl::value_desc("stages"),
               cl::desc("Print each derivative after these stages: prepare, analyse, "
                        "linearise, transpose, storage, checkpoint, all"));

static cl::opt<bool> PrintDerivatives("enzyme-print", cl::Hidden);

static void print(StringRef Stage, const Program &P, const Activity *Active = nullptr) {
  if (!is_contained(PrintAfter, Stage) && !(PrintDerivatives && Stage == "all"))
    return;
  for (const Function *F : P.Functions) {
    errs() << "; ADPass: after " << Stage << '\n';
    Active ? printAnalyses(errs(), *F, *Active) : F->print(errs());
  }
}

namespace {
struct Findings {
  explicit Findings(const Program &P)
      : Pointers(P), Contents(P, Pointers), Active(P, Pointers, Contents) {}

  PointsTo Pointers;
  Types Contents;
  Activity Active;
};
} // namespace

/// Refuses the steps that only work on one direction, or don't work on \p Labels.
static void checkDirections(ArrayRef<LinearFunction> Linear, bool Labels, Diagnostics &Diags) {
  for (const LinearFunction &L : Linear) {
    if (L.has(Step::Launch))
      Diags.error("a launch can be differentiated in one direction at a time; make a request for "
                  "each, or use ad_width inside the kernel");
    for (const auto &[I, S] : L.orderedSteps())
      if (Labels &&
          (S.Kind == Step::Map || (S.Shared && !isDevice(*I->getModule()) &&
                                   (S.Kind == Step::Accumulate || S.Kind == Step::Drain))))
        Diags.error(*I, "ad_join can't follow BLAS, MPI, or sums that OpenMP threads share; give "
                        "the pattern yourself");
      else if (S.Kind == Step::Custom && (Labels || S.InPlace))
        Diags.error(*I, "the rule for " + CustomCall::of(*I)->name() +
                            (Labels ? " can't find a pattern"
                                    : " may overwrite its inputs, so it can't be called for each "
                                      "of several directions") +
                            "; write it with AD_RULE");
  }
}

/// Turns the functions of \p P into its derivative, unless it reports an error.
static void differentiate(Program &P, const Directions &R, Diagnostics &Diags, Remarks &Said) {
  std::optional<Findings> Found(P);
  for (const auto Revise : {removeCandidates, decideFallbacks, answerQueries, demoteMixedValues})
    while (Revise(P, Found->Active))
      Found.emplace(P);
  const Activity &Active = Found->Active;
  const Overwrites Order = analyseOverwrites(P, Active);
  if (R.Direction == Mode::Reverse && !isDevice(*P.Root.F->getParent()))
    markForeignAccesses(P, Active);
  print("analyse", P, &Active);

  for (const CustomCall &C : Order.Stale)
    Diags.report(C.Call,
                 "the reverse rule for " + C.name() +
                     " reads memory that may have changed by then; keep a copy on its tape",
                 DS_Warning);

  SmallVector<LinearFunction, 0> Linear = linearise(P, Active, Diags);
  for (Instruction *Store : Order.Unneeded)
    Store->eraseFromParent();
  for (Function *F : P.Functions) {
    endSubstitution(*F);
    removeStatedMaps(*F);
  }
  if (R.Width > 1 || R.Join)
    checkDirections(Linear, R.Join, Diags);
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
  if (Diags.failed())
    return;
  print("transpose", P);
  chooseCheckpoints(All.front());
  for (Sweeps &S : All)
    planStorage(S, Said);
  append_range(P.Functions, make_second_range(All.front().Untaped));
  print("storage", P);
  addCheckpoints(P, All, Said);
  print("checkpoint", P);
}

Program Server::prepare(const Entry &Root, Mode Direction, Diagnostics &Diags,
                        Candidates *Targets) {
  Program P = adpass::prepare(Root, Direction, [&](Function &F) { serveAll(F); }, Targets, Diags);
  print("prepare", P);
  return P;
}

bool Server::derive(Program &P, const Directions &Wanted, Diagnostics &Diags) {
  const std::string Name = quote(*P.Root.F);
  const bool Mixed =
      Wanted.Direction == Mode::Forward || !P.Adaptors.empty() ||
      any_of(P.Functions, [](Function *F) {
        return any_of(instructions(F), [](const Instruction &I) { return isSharedAccess(I); });
      });
  if (!Diags.failed())
    differentiate(P, Wanted, Diags, Said);
  append_range(P.Functions, P.Adaptors);
  if (!Diags.failed() && !finalise(P.Functions, P.Root.IsSplit))
    Diags.error("the derivative of " + Name +
                " came out as invalid IR, which is a bug in ADPass; please report it");
  if (Diags.failed()) {
    eraseFunctions(P.Functions);
    return false;
  }
  print("all", P);
  Derivatives.push_back({P.Functions, Mixed});
  return true;
}

/// Rejects the candidates in which the errors of \p Diags lie, and says whether there were any.
/// Unknown code may cause errors anywhere, so those that call it go first.
static bool rejectCandidates(const Diagnostics &Diags, Candidates &Targets) {
  const size_t Before = Targets.Rejected.size();
  for (const bool Any : {false, true}) {
    for (const Diagnostics::Held &H : Diags.held())
      for (const std::string &Caller : H.Callers)
        if (const Function *F = Targets.Tried.lookup(Caller);
            F && H.Severity == DS_Error && (Any || H.AtUnknownCode)) {
          Targets.Rejected.try_emplace(F, H.Message);
          break;
        }
    if (Targets.Rejected.size() > Before)
      return true;
  }
  return false;
}

void Server::serve(CallBase &Call) {
  Diagnostics OfRequest(Call);
  const std::optional<Request> R = parseRequest(Call, OfRequest);
  if (!R || !checkLimits(*R->Target, OfRequest))
    return discardRequest(Call);
  if (R->Part == Half::Second)
    return replaceSecondHalf(*R);
  for (Candidates Targets;; Targets.Tried.clear()) {
    Diagnostics Diags(Call);
    Diags.hold();
    Program P = prepare(createEntry(*R), R->Direction, Diags, &Targets);
    const bool Derived = derive(P, {R->Direction, R->Width, R->Join}, Diags);
    if (!Derived && rejectCandidates(Diags, Targets))
      continue;
    if (LinksLater && (P.MayLackTargets || any_of(Diags.held(), [](const Diagnostics::Held &H) {
                         return H.AtUnknownCode;
                       })))
      return leaveForLinker(Call);
    Diags.release();
    return Derived ? replaceRequest(*R, *P.Root.F, P.SecondHalf) : discardRequest(Call);
  }
}

void Server::serveAll(Function &F) {
  SmallVector<WeakVH> Requests;
  for (Instruction &I : make_filter_range(instructions(F), isRequest))
    Requests.push_back(&I);
  for (Value *Call : Requests) {
    if (!Call || (LinksLater && isLeftForLinker(*cast<CallBase>(Call))) ||
        retireInWrapper(*cast<CallBase>(Call)) || !Open.insert(Call).second)
      continue;
    serve(*cast<CallBase>(Call));
    Open.erase(Call);
  }
}

} // namespace adpass
