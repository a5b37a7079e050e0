// Takes each request of a module through the stages, and registers that as a pass.

#include "analyse/Overwrites.h"
#include "analyse/Print.h"
#include "lower/Lower.h"
#include "prepare/Limits.h"
#include "storage/Storage.h"
#include "support/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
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
static void differentiate(Program &P, const Request &R, Diagnostics &Diags) {
  const PointsTo Pointers(P);
  const Types Contents(P, Pointers);
  const Activity Active(P, Pointers, Contents);
  const Overwrites Order = analyseOverwrites(P, Active);
  print("analyse", P, &Active);

  SmallVector<LinearFunction, 0> Linear = linearise(P, Active, Diags);
  for (Instruction *Store : Order.Unneeded)
    Store->eraseFromParent();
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
    planStorage(S);
  print("storage", P);
}

namespace {
/// Serves requests from the inside out: those under a request first, so that it finds their
/// derivatives, not yet lowered, as ordinary code.
class Server {
public:
  void serveAll(Function &F);
  SmallVector<Derivative> Derivatives;

private:
  bool serve(CallBase &Call);
  SmallPtrSet<Value *, 4> Open;
};

struct ADPass : PassInfoMixin<ADPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!hasRequests(M))
      return PreservedAnalyses::all();
    inlineWrappers(M);
    Server S;
    forEachRequester(M, [&](Function &F) { S.serveAll(F); });
    erase_if(S.Derivatives, [](const Derivative &D) {
      const bool Unused = D.Functions.front()->use_empty();
      if (Unused)
        eraseFunctions(D.Functions);
      return Unused;
    });
    defineMarkers(M);
    lowerDerivatives(M, S.Derivatives);
    linkLibraries(M);
    return PreservedAnalyses::none();
  }

  /// A request must be served even at -O0.
  static bool isRequired() { return true; }
};
} // namespace

bool Server::serve(CallBase &Call) {
  Diagnostics Diags(Call);
  const std::optional<Request> R = parseRequest(Call, Diags);
  if (!R || !checkLimits(*R->Target, Diags))
    return false;
  Program P = prepare(createEntry(*R), [&](Function &F) { serveAll(F); }, Diags);
  print("prepare", P);
  const bool Mixed =
      R->Direction == Mode::Forward || any_of(P.Functions, [](Function *F) {
        return any_of(instructions(F), [](const Instruction &I) { return isSharedAccess(I); });
      });
  if (!Diags.failed())
    differentiate(P, *R, Diags);
  if (!Diags.failed() && !finalise(P.Functions))
    Diags.error("the derivative of " + quote(*R->Target) +
                " came out as invalid IR, which is a bug in ADPass; please report it");
  if (Diags.failed()) {
    eraseFunctions(P.Functions);
    return false;
  }
  replaceRequest(*R, *P.Root.F);
  Derivatives.push_back({P.Functions, Mixed});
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

static void registerCallbacks(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback([&PB](ModulePassManager &MPM, OptimizationLevel) {
    MPM.addPass(ADPass());
    // NVPTX has already resolved libdevice's questions about the target, but not those of the
    // functions that a derivative brought in. Other targets don't know this pass.
    consumeError(PB.parsePassPipeline(MPM, "nvvm-reflect"));
  });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) { MPM.addPass(ADPass()); });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &MPM, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "adpass")
          MPM.addPass(ADPass());
        return Name == "adpass";
      });
}

} // namespace adpass

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ADPass", "0.1", adpass::registerCallbacks};
}
