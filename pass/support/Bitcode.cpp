#include "support/Bitcode.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"

namespace adpass {

Error linkBitcode(Module &M, MemoryBufferRef Bitcode) {
  Expected<std::unique_ptr<Module>> Library = getLazyBitcodeModule(Bitcode, M.getContext());
  if (!Library)
    return Library.takeError();
  Module &L = **Library;
  if (Error E = L.materializeMetadata())
    return E;
  L.setTargetTriple(M.getTargetTriple());
  L.setDataLayout(M.getDataLayout());
  while (!L.named_metadata_empty())
    L.eraseNamedMetadata(&*L.named_metadata_begin());
  for (Function &F : L)
    for (StringRef Target : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Target);
  const bool Failed = Linker::linkModules(
      M, std::move(*Library), Linker::LinkOnlyNeeded, [](Module &Linked, const StringSet<> &New) {
        internalizeModule(Linked, [&](const GlobalValue &G) {
          return !New.contains(G.getName()) || G.hasLinkOnceODRLinkage();
        });
      });
  return Failed ? createStringError("it can't be linked") : Error::success();
}

} // namespace adpass
