// Clang links only those functions of libdevice that the source calls, so the cosine that a sine's
// derivative needs has to be fetched from the same file.

#include "lower/Lower.h"
#include "support/Bitcode.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace adpass {

// Defined by the build, from runtime/.
extern const unsigned char HostRuntime[], DeviceRuntime[];
extern const size_t HostRuntimeSize, DeviceRuntimeSize;

static cl::opt<std::string> LibdevicePath("adpass-libdevice", cl::value_desc("file"),
                                          cl::desc("CUDA's libdevice.10.bc"));

/// Looks where the running compiler was told to, and then where clang itself would.
static std::string findLibdevice() {
  if (!LibdevicePath.empty())
    return LibdevicePath;
  SmallVector<std::string> Toolkits;
  if (const auto Command = MemoryBuffer::getFileAsStream("/proc/self/cmdline"))
    for (StringRef Word : split((*Command)->getBuffer(), '\0')) {
      if (sys::path::filename(Word).starts_with("libdevice") && Word.ends_with(".bc"))
        return Word.str();
      if (Word.consume_front("--cuda-path="))
        Toolkits.assign({Word.str()});
    }
  if (const std::optional<std::string> Path = sys::Process::GetEnv("CUDA_PATH"))
    Toolkits.push_back(*Path);
  SmallString<128> Real;
  if (const auto Ptxas = sys::findProgramByName("ptxas");
      Ptxas && !sys::fs::real_path(*Ptxas, Real))
    Toolkits.emplace_back(sys::path::parent_path(sys::path::parent_path(Real)));
  Toolkits.append({"/usr/local/cuda", "/usr/lib/cuda"});
  for (const std::string &Toolkit : Toolkits)
    if (std::string File = Toolkit + "/nvvm/libdevice/libdevice.10.bc"; sys::fs::exists(File))
      return File;
  return "libdevice.10.bc";
}

static bool needs(const Module &M, StringRef Prefix) {
  return any_of(M, [&](const Function &F) {
    return F.isDeclaration() && !F.use_empty() && F.getName().starts_with(Prefix);
  });
}

/// Declares what the host's back end will call to round to a bfloat, if \p M has any.
static bool declareRounding(Module &M) {
  auto IsBFloat = [](const Instruction &I) { return I.getType()->getScalarType()->isBFloatTy(); };
  if (isDevice(M) || none_of(M, [&](Function &F) { return any_of(instructions(F), IsBFloat); }))
    return false;
  IRBuilder<> B(M.getContext());
  for (auto [Name, From] :
       {std::pair("__truncsfbf2", B.getFloatTy()), {"__truncdfbf2", B.getDoubleTy()}})
    appendToCompilerUsed(
        M, cast<GlobalValue>(M.getOrInsertFunction(Name, B.getBFloatTy(), From).getCallee()));
  return true;
}

void retireRuntime(Module &M) {
  for (Function &F : M)
    if (F.hasLocalLinkage() && F.getName().starts_with("__adpass_"))
      F.setName("adpass.linked." + F.getName());
}

void linkLibraries(Module &M) {
  auto Report = [&](const Twine &What, Error E) {
    if (E)
      M.getContext().emitError("ADPass: " + What + ": " + toString(std::move(E)));
  };
  if (declareRounding(M) || needs(M, "__adpass_")) {
    const ArrayRef<unsigned char> Bytes = isDevice(M) ? ArrayRef(DeviceRuntime, DeviceRuntimeSize)
                                                      : ArrayRef(HostRuntime, HostRuntimeSize);
    Report("the runtime", linkBitcode(M, MemoryBufferRef(toStringRef(Bytes), "adpass-runtime")));
  }
  if (isDevice(M) && needs(M, "__nv_")) {
    const std::string Path = findLibdevice();
    const auto File = MemoryBuffer::getFile(Path);
    Report("a derivative needs '" + Path + "'; name it with -mllvm -adpass-libdevice=FILE",
           File ? linkBitcode(M, **File) : errorCodeToError(File.getError()));
  }
}

} // namespace adpass
