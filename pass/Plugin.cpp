// Takes each request of a module through the stages, and registers that as a pass.

#include "analyse/Overwrites.h"
#include "analyse/Print.h"
#include "lower/Lower.h"
#include "prepare/Limits.h"
#include "storage/Storage.h"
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
static void differentiate(Program &P, Mode Direction, Diagnostics &Diags) {
  const PointsTo Pointers(P);
  const Types Contents(P, Pointers);
  const Activity Active(P, Pointers, Contents);
  const Overwrites Order = analyseOverwrites(P, Active);
  print("analyse", P, &Active);

  SmallVector<LinearFunction, 0> Linear = linearise(P, Active, Diags);
  for (Instruction *Store : Order.Unneeded)
    Store->eraseFromParent();
  print("linearise", P);
  if (Direction == Mode::Forward || Diags.failed())
    return;

  std::vector<Sweeps> All = transpose(P, Linear, Order.Postponed, Diags);
  print("transpose", P);
  for (Sweeps &S : All)
    planStorage(S);
  print("storage", P);
}

static std::optional<Derivative> serve(CallBase &Call) {
  Diagnostics Diags(Call);
  if (const std::optional<Request> R = parseRequest(Call, Diags);
      R && checkLimits(*R->Target, Diags)) {
    Program P = prepare(createEntry(*R), Diags);
    print("prepare", P);
    if (!Diags.failed())
      differentiate(P, R->Direction, Diags);
    if (!Diags.failed() && !finalise(P.Functions))
      Diags.error("the derivative of " + quote(*R->Target) +
                  " came out as invalid IR, which is a bug in ADPass; please report it");
    if (!Diags.failed()) {
      replaceRequest(*R, *P.Root.F);
      return P.Functions;
    }
    eraseFunctions(P.Functions);
  }
  discardRequest(Call);
  return std::nullopt;
}

namespace {
struct ADPass : PassInfoMixin<ADPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!hasRequests(M))
      return PreservedAnalyses::all();
    SmallVector<Derivative> Derivatives;
    for (CallBase *Call : findRequests(M))
      if (std::optional<Derivative> D = serve(*Call))
        Derivatives.push_back(*D);
    defineMarkers(M);
    lowerDerivatives(M, Derivatives);
    linkLibraries(M);
    return PreservedAnalyses::none();
  }

  /// A request must be served even at -O0.
  static bool isRequired() { return true; }
};
} // namespace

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
