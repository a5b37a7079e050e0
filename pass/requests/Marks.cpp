#include "requests/Kernels.h"

#include "requests/Registrations.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

namespace adpass {

SmallVector<Function *> markedKernels(Module &M) {
  SetVector<Function *> Marked;
  forEachAnnotation(M, [&](StringRef Text, ArrayRef<Constant *> Entries) {
    if (auto *F = dyn_cast<Function>(Entries[0]);
        F && (isKernel(*F) || isStub(*F)) && Text == "ad_differentiable")
      Marked.insert(F);
  });
  return to_vector(Marked);
}

std::string variantName(StringRef Kernel, runtime::Variant V) {
  constexpr const char *Suffixes[] = {"__forward",          "__reverse", "__reverse_apart",
                                      "__reverse__forward", "__settle",  "__summary"};
  return (Kernel + Suffixes[V]).str();
}

uint64_t nameHash(StringRef Variable) { return xxh3_64bits(Variable); }

static std::pair<char, Type *> readSpelling(StringRef Name, const Module &M) {
  const DataLayout &DL = M.getDataLayout();
  if (!Name.consume_back("*"))
    return {runtime::ToAnything, nullptr};
  const bool Constant = Name.consume_back(" const");
  Type *Pointee = typeNamed(Name, M.getContext());
  // The host's module may not have the vector types, so they go by name.
  static const Regex Words("^((un)?signed char|u?(char|short|int|long|longlong)[1-4])$");
  auto IsInteger = [](const Leaf &L) { return L.Ty->isIntegerTy(); };
  runtime::Slot Slot = runtime::ToAnything;
  if (Pointee && Pointee->isIntegerTy())
    Slot = runtime::ToIntegers;
  else if (Words.match(Name) || (Pointee && all_of(leaves(Pointee, DL), IsInteger)))
    Slot = runtime::ToWords;
  else if (Pointee && !holds(Pointee, &Type::isPointerTy))
    Slot = runtime::ToNumbers;
  return {Constant ? constantSlot(Slot) : char{Slot}, Pointee};
}

SmallVector<std::pair<char, Type *>> pointerTypes(const Function &F) {
  SmallVector<std::pair<char, Type *>> Found;
  for (const Argument &Arg : F.args())
    Found.emplace_back(Arg.getType()->isPointerTy() ? runtime::ToAnything : runtime::NoPointer,
                       nullptr);
  // The ABI may make any number of parameters of a class, so the two lists are matched from each
  // end up to the first of those.
  auto Match = [&](auto Spellings, auto Params) {
    for (auto [Spelling, Param] : zip(Spellings, Params)) {
      const StringRef Name = StringRef(Spelling).trim();
      const Type *ByValue = typeNamed(Name, F.getContext());
      if (!Name.ends_with("*") && (!ByValue || ByValue->isStructTy()) && !isKernel(F))
        return;
      if (Param.first != runtime::NoPointer)
        Param = readSpelling(Name, *F.getParent());
    }
  };
  const SmallVector<std::string> Spellings = typesFromName(F);
  Match(ArrayRef(Spellings), MutableArrayRef(Found));
  Match(reverse(Spellings), reverse(Found));
  return Found;
}

} // namespace adpass
