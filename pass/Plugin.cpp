// The pass, and its place in the pipelines.

#include "Server.h"
#include "prepare/Bodies.h"
#include "requests/Registrations.h"
#include "llvm/Passes/PassBuilder.h"

namespace adpass {

static void serve(Module &M, ArrayRef<Function *> Marked, bool LinksLater) {
  retireRuntime(M);
  inlineWrappers(M);
  for (Function *Stub : Marked)
    if (isStub(*Stub))
      describeKernel(*Stub);
  Server S(LinksLater);
  forEachRequester(M, [&](Function &F) { S.serveAll(F); });
  for (Function *Kernel : Marked)
    if (isKernel(*Kernel) && !Kernel->isDeclaration())
      S.serveKernel(*Kernel);
  erase_if(S.Derivatives, [](const Derivative &D) {
    const bool Unused = D.Functions.front()->use_empty() && !isKernel(*D.Functions.front());
    if (Unused)
      eraseFunctions(D.Functions);
    return Unused;
  });
  defineMarkers(M);
  lowerDerivatives(M, S.Derivatives, S.Said);
  for (const auto &[Params, Found] : S.Summaries)
    exportSummary(Params, Found);
  eraseUnusedBodies(M);
  linkLibraries(M);
}

namespace {
struct ADPass : PassInfoMixin<ADPass> {
  explicit ADPass(bool InCompiler) : InCompiler(InCompiler) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    const SmallVector<Function *> Marked = markedKernels(M);
    const bool Serves = hasRequests(M) || !Marked.empty();
    const bool LinksLater = InCompiler && isForLinkTime(M);
    Registrations Rules(M, !InCompiler);
    if (!Serves && Rules.empty())
      return PreservedAnalyses::all();
    if (Serves && !InCompiler)
      Rules.warnIfInlined();
    if (Serves && !ServesDevices && (isDevice(M) || !Marked.empty()))
      M.getContext().emitError("ADPass: kernels need the plugin that is built for LLVM 22");
    else if (Serves)
      serve(M, Marked, LinksLater);
    LinksLater ? Rules.keepForLinker() : Rules.retire();
    return PreservedAnalyses::none();
  }

  /// A request must be served even at -O0.
  static bool isRequired() { return true; }

  bool InCompiler;
};
} // namespace

static void registerCallbacks(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback([&PB](ModulePassManager &MPM, OptimizationLevel) {
    MPM.addPass(ADPass(/*InCompiler=*/true));
    // NVPTX has already resolved libdevice's questions about the target, but not those of the
    // functions that a derivative brought in. Other targets don't know this pass.
    consumeError(PB.parsePassPipeline(MPM, "nvvm-reflect"));
  });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) { MPM.addPass(ADPass(/*InCompiler=*/false)); });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &MPM, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "adpass")
          MPM.addPass(ADPass(/*InCompiler=*/false));
        return Name == "adpass";
      });
}

} // namespace adpass

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ADPass", ADPASS_VERSION, adpass::registerCallbacks};
}
