// Stops a program that has loaded the plugin, if it is not the LLVM that the plugin was built for.
//
// LLVM's own check comes too late: by then the loader has failed on some mangled name, or the
// options' constructors have run against the wrong layouts. So the build makes every reference to
// LLVM weak, which lets any host load the plugin, and this check is the first constructor. It must
// use nothing of LLVM's.

#include "llvm/Config/llvm-config.h"
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <string>
#include <string_view>

/// Returns a symbol of LLVM's that the plugin uses and the host lacks, or null. As a weak symbol it
/// would otherwise be called at address zero.
static const char *missingSymbol() {
  Dl_info Self;
  if (!dladdr(_DYNAMIC, &Self))
    return nullptr;
  const auto *Base = static_cast<const char *>(Self.dli_fbase);
  const auto Table = [&](int Tag) {
    const ElfW(Dyn) *Entry = _DYNAMIC;
    while (Entry->d_tag != Tag)
      ++Entry;
    // Some loaders have added the base already.
    const uintptr_t Address = Entry->d_un.d_ptr, Start = reinterpret_cast<uintptr_t>(Base);
    return Base + (Address < Start ? Address : Address - Start);
  };
  // Undefined symbols come first, after the null one.
  const auto *Symbol = reinterpret_cast<const ElfW(Sym) *>(Table(DT_SYMTAB)) + 1;
  for (const char *Names = Table(DT_STRTAB); Symbol->st_shndx == SHN_UNDEF; ++Symbol) {
    const char *Name = Names + Symbol->st_name;
    for (const std::string_view Prefix : {"_ZN4llvm", "_ZNK4llvm", "_ZTIN4llvm", "_ZTVN4llvm"})
      if (std::string_view(Name).substr(0, Prefix.size()) == Prefix && !dlsym(RTLD_DEFAULT, Name))
        return Name;
  }
  return nullptr;
}

[[noreturn]] static void refuse(const std::string &Host) {
  std::fprintf(
      stderr,
      "error: ADPass " ADPASS_VERSION " was built for LLVM " LLVM_VERSION_STRING
      ", but was loaded into %s\n"
      "note: use the tools of LLVM %d, as adpass-clang does, or build ADPass for this one\n",
      Host.c_str(), LLVM_VERSION_MAJOR);
  std::_Exit(1);
}

[[gnu::constructor(101)]] static void checkHost() {
  // LLVM has had this function since version 16. A statically linked tool may leave it out.
  using GetVersion = void (*)(unsigned *, unsigned *, unsigned *);
  if (const auto Get = reinterpret_cast<GetVersion>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"))) {
    unsigned Major = 0, Minor = 0, Patch = 0;
    Get(&Major, &Minor, &Patch);
    if (Major != LLVM_VERSION_MAJOR || Minor != LLVM_VERSION_MINOR)
      refuse("LLVM " + std::to_string(Major) + "." + std::to_string(Minor) + "." +
             std::to_string(Patch));
#ifndef NDEBUG
    // With assertions, LLVM's headers may name functions that its release builds leave out.
    return;
#endif
  }
  if (const char *Name = missingSymbol())
    refuse(std::string("another version or build of LLVM, which lacks ") + Name);
}
