//===- Driver.cpp - Run clang's CUDA jobs, with the GPU's tools replaced --===//
//
// Clang is asked which jobs it would run (-###), and they are run with three changes:
//
//   device compile   stops at optimised bitcode instead of going on to PTX
//   ptxas            is skipped
//   fatbinary        is replaced: the bitcode is retargeted, and linked as a shared object
//
// So the plugin sees the very flags of a real build, and the host compile embeds and registers our
// object as it would a fat binary. The emulator's runtime takes the place of -lcudart and -lcuda.
// A command that makes no fat binary is handed to clang.
//
//===----------------------------------------------------------------------===//

#include "compiler/Retarget.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/WithColor.h"

#include <cstdlib>

using namespace llvm;

namespace {

using Command = SmallVector<StringRef, 0>;

/// A job failed, and has said why itself.
class JobFailure : public ErrorInfo<JobFailure> {
public:
  static inline char ID;
  void log(raw_ostream &OS) const override { OS << "a job failed"; }
  std::error_code convertToErrorCode() const override { return inconvertibleErrorCode(); }
};

struct Plan {
  SmallVector<Command> Jobs;
  /// The driver's own warnings about the command line.
  std::string Warnings;
};

} // namespace

static Error run(const Command &Job, ArrayRef<std::optional<StringRef>> Redirects = {}) {
  ErrorOr<std::string> Program = sys::findProgramByName(Job.front());
  if (!Program)
    return createFileError(Job.front(), Program.getError());
  std::string Why;
  int Status = sys::ExecuteAndWait(*Program, Job, std::nullopt, Redirects, 0, 0, &Why);
  if (Status < 0)
    return createStringError(Job.front() + " failed due to signal or could not start: " + Why);
  return Status ? make_error<JobFailure>() : Error::success();
}

static bool runs(const Command &Job, StringRef Tool) {
  return sys::path::filename(Job.front()) == Tool;
}

static StringRef valueOf(const Command &Job, StringRef Flag) {
  const auto *Found = find(Job, Flag);
  return Job.end() - Found >= 2 ? Found[1] : "";
}

static Command clangCommand(ArrayRef<char *> Args, StringSaver &Saver) {
  auto IsRuntime = [](StringRef Arg) { return Arg == "-lcudart" || Arg == "-lcudart_static"; };
  StringRef Library = any_of(Args, IsRuntime) ? ADPASS_EMU_RUNTIME : ADPASS_EMU_DRIVER;
  StringRef Link = Saver.save("-Wl," + Library + ",-rpath," + sys::path::parent_path(Library));
  Command Clang = {ADPASS_CLANG};
  for (StringRef Arg : Args)
    Clang.push_back(IsRuntime(Arg) || Arg == "-lcuda" ? Link : Arg);
  return Clang;
}

/// Gives no jobs for a command that clang rejects, since running it will show the reason.
static Plan planJobs(Command Clang, StringRef Scratch, StringSaver &Saver) {
  StringRef Listing = Saver.save(Scratch + "/jobs");
  Clang.push_back("-###");
  if (errorToBool(run(Clang, {std::nullopt, StringRef(), Listing})))
    return {};
  auto Text = MemoryBuffer::getFile(Listing);
  if (!Text)
    return {};
  Plan Result;
  for (StringRef Line : split((*Text)->getBuffer(), '\n')) {
    if (Line.starts_with(" \"")) {
      SmallVector<const char *> Words;
      cl::TokenizeGNUCommandLine(Line, Saver, Words);
      Result.Jobs.emplace_back(Words.begin(), Words.end());
    } else if (Line.contains("warning: ")) {
      Result.Warnings += (Line + "\n").str();
    }
  }
  return Result;
}

static Error writeFatBinary(StringRef Bitcode, StringRef Output) {
  std::string Object = (Bitcode + ".o").str(), Library = (Bitcode + ".so").str();
  if (Error E = adpass::emu::retarget(Bitcode, Object))
    return E;
  if (Error E = run({"ld", "-shared", Object, "-o", Library}))
    return E;
  auto Bytes = MemoryBuffer::getFile(Library);
  if (!Bytes)
    return createFileError(Library, Bytes.getError());
  return writeToOutput(Output, [&](raw_ostream &OS) {
    support::endian::write<uint64_t>(OS, (*Bytes)->getBufferSize(), endianness::native);
    OS << (*Bytes)->getBuffer();
    return Error::success();
  });
}

static Error runJobs(MutableArrayRef<Command> Jobs) {
  StringRef Bitcode;
  for (Command &Job : Jobs) {
    if (runs(Job, "ptxas"))
      continue;
    if (is_contained(Job, "-fcuda-is-device") && is_contained(Job, "-S")) {
      *find(Job, "-S") = "-emit-llvm-bc";
      Bitcode = valueOf(Job, "-o");
    }
    bool Packs = runs(Job, "fatbinary");
    if (Error E = Packs ? writeFatBinary(Bitcode, valueOf(Job, "--create")) : run(Job))
      return E;
  }
  return Error::success();
}

/// A back end meets code that it can't compile with a fatal error, which skips our destructors.
static void handleFatalError(void *Scratch, const char *Reason, bool /*GenCrashDiag*/) {
  WithColor::error(errs(), "adpass-emu") << "error in backend: " << Reason << '\n';
  std::ignore = sys::fs::remove_directories(static_cast<const char *>(Scratch));
  std::exit(EXIT_FAILURE);
}

static Error compile(ArrayRef<char *> Args) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  Command Clang = clangCommand(Args, Saver);
  auto NamesCuda = [](StringRef Arg) {
    return Arg.ends_with(".cu") || Arg == "cuda" || Arg == "-xcuda";
  };
  if (none_of(Clang, NamesCuda) || is_contained(Clang, "-###"))
    return run(Clang);

  // Clang names its intermediate files under TMPDIR, so one folder holds all that must be removed.
  SmallString<128> Scratch;
  if (std::error_code Code = sys::fs::createUniqueDirectory("adpass-emu", Scratch))
    return createStringError(Code, "can't make a temporary folder: " + Code.message());
  scope_exit Remove([&] { std::ignore = sys::fs::remove_directories(Scratch); });
  setenv("TMPDIR", Scratch.c_str(), /*overwrite=*/1);
  ScopedFatalErrorHandler Handler(handleFatalError, Scratch.data());

  Plan Planned = planJobs(Clang, Scratch, Saver);
  if (any_of(Planned.Jobs, [](const Command &Job) { return is_contained(Job, "-fgpu-rdc"); }))
    return createStringError("can't emulate relocatable device code (-fgpu-rdc)");
  if (none_of(Planned.Jobs, [](const Command &Job) { return runs(Job, "fatbinary"); }))
    return run(Clang);
  errs() << Planned.Warnings;
  return runJobs(Planned.Jobs);
}

int main(int Argc, char **Argv) {
  Error Result = compile(ArrayRef(Argv, Argc).drop_front());
  if (!Result)
    return EXIT_SUCCESS;
  handleAllErrors(
      std::move(Result), [](const JobFailure &) {},
      [](const ErrorInfoBase &E) {
        WithColor::error(errs(), "adpass-emu") << E.message() << '\n';
      });
  return EXIT_FAILURE;
}
