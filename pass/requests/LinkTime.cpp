// A request that needs the code of other files waits for the linker.

#include "requests/Names.h"

namespace adpass {

/// Ends the name of the intrinsic, so that a linker without the plugin says what to do.
static constexpr StringLiteral Advice =
    " (ADPass needs other files: link with -fuse-ld=lld -Wl,--load-pass-plugin=libADPass.so)";

bool isForLinkTime(const Module &M) {
  const auto *Thin = mdconst::extract_or_null<ConstantInt>(M.getModuleFlag("ThinLTO"));
  return Thin && Thin->isZero() && !isDevice(M);
}

void leaveForLinker(CallBase &Request) {
  Function &Intrinsic = *calleeOf(Request);
  Request.setCalledOperand(
      Request.getModule()
          ->getOrInsertFunction((Intrinsic.getName() + Advice).str(), Intrinsic.getFunctionType())
          .getCallee());
  // Until then, the optimiser must leave its target and its markers in plain sight.
  Request.setCannotMerge();
  for (Value *Arg : Request.args())
    if (GlobalVariable *Marker = markerVariable(Arg))
      Marker->setExternallyInitialized(true);
  if (Function *Target = knownFunction(Request.getArgOperand(Request.hasStructRetAttr()));
      Target && !Target->isDeclaration())
    rememberSignature(*Target);
}

bool isLeftForLinker(const CallBase &Request) {
  return calleeOf(Request)->getName().ends_with(Advice);
}

} // namespace adpass
