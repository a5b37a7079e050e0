//===- Registry.cpp - Load device code as the program starts --------------===//
//
// Clang gives each object a constructor that hands over its fat binary, and then pairs host symbols
// with device names. Our fat binary is a shared object, which is loaded from an in-memory file. A
// name that it lacks is an error only when it is used, as it is with the real runtime.
//
//===----------------------------------------------------------------------===//

#include "runtime/Registry.h"
#include "runtime/Device.h"
#include "runtime/Memory.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

using namespace adpass::emu;

struct FatBinaryWrapper {
  int32_t Magic, Version;
  const char *Data;
};

[[noreturn]] static void failToLoad(const char *Why) {
  std::fprintf(stderr, "adpass-emu: error: can't load device code: %s\n", Why);
  stopProgram();
}

EMU_EXPORT const Image *__cudaRegisterFatBinary(const FatBinaryWrapper *Wrapper) {
  std::scoped_lock Hold(deviceLock());
  ssize_t Bytes = 0;
  std::memcpy(&Bytes, Wrapper->Data, sizeof Bytes);
  const char *Object = Wrapper->Data + sizeof Bytes;
  if (std::memcmp(Object, "\177ELF", 4) != 0)
    failToLoad("an object was not compiled by adpass-emu");
  // The file stays open, because the loader would take a second file of the same name for the
  // first.
  int File = memfd_create("adpass-emu", MFD_CLOEXEC);
  if (File < 0 || write(File, Object, Bytes) != Bytes)
    failToLoad(std::strerror(errno));
  void *Library = dlopen(("/proc/self/fd/" + std::to_string(File)).c_str(), RTLD_NOW);
  const auto *Loaded = Library ? static_cast<Image *>(dlsym(Library, ImageSymbol)) : nullptr;
  if (!Loaded)
    failToLoad(dlerror());
  for (uint64_t Index = 0; Index < Loaded->NumVariables; ++Index)
    instance<Memory>().addSymbol(Loaded->Variables[Index]);
  return Loaded;
}

EMU_EXPORT void __cudaRegisterFatBinaryEnd(const Image *) {}

/// The code stays loaded, since work that runs it may still be queued.
EMU_EXPORT void __cudaUnregisterFatBinary(const Image *) {}

// Both functions have further parameters, which only repeat what the Image says.

EMU_EXPORT int __cudaRegisterFunction(const Image *In, const void *Stub, const char *,
                                      const char *Name) {
  std::scoped_lock Hold(deviceLock());
  for (const Kernel *Code = In->Kernels; Code != In->Kernels + In->NumKernels; ++Code)
    if (std::strcmp(Code->Name, Name) == 0)
      instance<Registry>().Kernels[Stub] = {In, Code, DefaultSharedLimit - Code->StaticSharedBytes};
  return 0;
}

EMU_EXPORT void __cudaRegisterVar(const Image *In, const void *Placeholder, const char *,
                                  const char *Name) {
  std::scoped_lock Hold(deviceLock());
  for (const Variable *Each = In->Variables; Each != In->Variables + In->NumVariables; ++Each)
    if (std::strcmp(Each->Name, Name) == 0)
      instance<Registry>().Variables[Placeholder] = Each;
}
