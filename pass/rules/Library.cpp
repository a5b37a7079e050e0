#include "rules/Library.h"

#include "rules/CudaLibrary.h"
#include "rules/Custom.h"
#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InlineAsm.h"

namespace adpass {

Use *LibraryCall::operand(CallBase &Call, Param P) const {
  const size_t Index = Params.find(P);
  return Index == StringRef::npos ? nullptr : &Call.getArgOperandUse(Index);
}

Value *LibraryCall::get(CallBase &Call, Param P) const {
  Use *U = operand(Call, P);
  return U ? U->get() : nullptr;
}

bool LibraryCall::blocksHost(const CallBase &Call) const {
  // A fill, and a copy within the device, are only put on the default stream.
  const auto *Kind = dyn_cast_or_null<ConstantInt>(get(const_cast<CallBase &>(Call), Direction));
  return Memory != Space::Plain && !Params.contains(Stream) &&
         !(Kind && Kind->equalsInt(runtime::DeviceToDevice)) &&
         is_contained({Role::HostWait, Role::Free, Role::Copy, Role::Guard}, Does);
}

namespace {
struct Index {
  Index() {
    for (const LibraryCall &Entry :
         concat<const LibraryCall>(commonLibrary(), cudaLibrary(), parallelLibrary()))
      for (StringRef Name : split(Entry.Names, ' '))
        if (Name.consume_front("std::"))
          Standard[Name] = &Entry;
        else if (Name.consume_back("*"))
          Prefixes.emplace_back(Name, &Entry);
        else
          Exact[Name] = &Entry;
  }

  const LibraryCall *find(StringRef Name) const {
    if (const LibraryCall *Entry = Exact.lookup(Name))
      return Entry;
    // Members are known whatever their qualifiers.
    std::string Plain;
    if (Name.starts_with("_ZN"))
      Name = Plain = ("_ZN" + Name.drop_front(3).ltrim("KRO")).str();
    for (auto [Prefix, Entry] : Prefixes)
      if (Name.starts_with(Prefix))
        return Entry;
    if (!Name.consume_front("_ZNSt") && !Name.consume_front("_ZSt"))
      return nullptr;
    Name.consume_front("7__cxx11") || Name.consume_front("3__1");
    size_t Length = 0;
    Name.consumeInteger(10, Length);
    return Standard.lookup(Name.starts_with("__throw_") ? "__throw_" : Name.take_front(Length));
  }

  StringMap<const LibraryCall *> Exact, Standard;
  SmallVector<std::pair<StringRef, const LibraryCall *>> Prefixes;
};
} // namespace

static const LibraryCall *findName(StringRef Name) {
  static const Index Names;
  return Names.find(Name.starts_with("cu") ? withoutCudaSuffixes(Name) : Name);
}

/// The name of a known function that does what \p Call, which names none, does; or "".
static StringRef standIn(const CallBase &Call) {
  if (!Call.isInlineAsm())
    return Call.hasFnAttr(InactiveCall) ? "llvm.donothing" : "";
  const StringRef Text = cast<InlineAsm>(Call.getCalledOperand())->getAsmString();
  if (isDevice(*Call.getModule()) && Call.getType()->isVoidTy() &&
      all_of(Call.args(), [](const Value *V) { return V->getType()->isIntegerTy(32); }) &&
      (Text.contains("bar") || Text.contains("fence")))
    return "llvm.nvvm.fence.";
  // Assembly that is empty, or a comment, only holds the optimiser back.
  if ((Text.empty() || (Text[0] == '#' && !Text.contains('\n'))) && Call.getType()->isVoidTy())
    return "llvm.donothing";
  return Text.empty() && Call.arg_size() == 1 && Call.getType() == Call.getArgOperand(0)->getType()
             ? "llvm.annotation"
             : "";
}

/// The entry of an allocator or a deallocator that the program has registered.
static const LibraryCall *findRegistered(StringRef Params) {
  static const auto Entries = [] {
    StringMap<LibraryCall> All;
    for (auto [Does, Letter] : {std::pair(Role::Allocate, Bytes), {Role::Free, Dest}})
      for (const unsigned Index : seq(MaxLibraryParams)) {
        auto &Entry = *All.try_emplace(std::string(Index, '-') + static_cast<char>(Letter)).first;
        Entry.second = {"", Does, Entry.first()};
      }
    return All;
  }();
  return &Entries.at(Params);
}

static constexpr StringLiteral Served = "adpass.served";

void markServed(Instruction &I) {
  if (const LibraryCall *Known = findLibraryCall(I);
      Known && (Known->isMap() || Known->Does == Role::Primal))
    cast<CallBase>(I).addFnAttr(Attribute::get(I.getContext(), Served));
}

const LibraryCall *findLibraryCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *F = Call ? calleeOf(*Call) : nullptr;
  if (!F)
    return Call ? findName(standIn(*Call)) : nullptr;
  if (static const LibraryCall Refusal{"", Role::Refused}; F->hasFnAttribute(Refused))
    return &Refusal;
  if (const Attribute Params = F->getFnAttribute(LibraryParams); Params.isValid())
    return findRegistered(Params.getValueAsString());
  StringRef Name = F->getIntrinsicID() ? Intrinsic::getBaseName(F->getIntrinsicID()) : F->getName();
  const LibraryCall *Entry = findName(isStub(*F) ? StringRef(StubPrefix) : Name);
  if (!Entry || Call->arg_size() < Entry->Params.size())
    return nullptr;
  if (static const auto Again = LibraryCall::refused("", "a derivative that uses MPI");
      Call->hasFnAttr(Served))
    return Entry->isMessage() ? &Again : nullptr;
  // A program's own `clock` or `random` is free to compute something differentiable.
  const bool Replaced = is_contained({Role::Inactive, Role::Text}, Entry->Does) &&
                        Entry->Memory == Space::Plain && !F->isDeclaration() &&
                        !Name.starts_with("_") && !F->hasAvailableExternallyLinkage();
  return Replaced ? nullptr : Entry;
}

bool usesStreams(const Module &M) {
  return any_of(M, [](const Function &F) {
    const LibraryCall *Entry = findName(F.getName());
    return Entry && (Entry->Does == Role::Launch ||
                     (Entry->Memory != Space::Plain && Entry->Params.contains(Stream) &&
                      Entry->Params.contains(Bytes) && !Entry->Params.contains(OnTape)));
  });
}

bool isBlockBarrier(const Instruction &I) {
  const LibraryCall *Known = findLibraryCall(I);
  return Known && Known->Does == Role::Barrier &&
         calleeOf(cast<CallBase>(I))->getName().ends_with(".all");
}

Use *laneMaskOf(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  StringRef Name = Call ? Call->getCalledOperand()->getName() : "";
  if (isOperation(I, "shuffle") || isOperation(I, "unshuffle"))
    return &Call->getArgOperandUse(1);
  if (!Name.consume_front("llvm.nvvm.") || !Name.contains(".sync"))
    return nullptr;
  if (Name.starts_with("redux."))
    return &Call->getArgOperandUse(1);
  return is_contained({"shfl", "vote", "match", "bar"}, Name.split('.').first)
             ? &Call->getArgOperandUse(0)
             : nullptr;
}

CallKind classify(const CallBase &Call) {
  if (findMathRule(Call))
    return CallKind::Math;
  if (findLibraryCall(Call))
    return CallKind::Library;
  if (CustomCall::of(Call))
    return CallKind::Opaque;
  const Function *F = calleeOf(Call);
  // libdevice's bodies are approximations, often on bits. Its reinterpreting casts are plain code.
  const bool Libdevice = F && F->getName().starts_with("__nv_") && !F->getName().contains("_as_");
  if (F && !Libdevice && !F->isDeclaration() && !F->isInterposable() && !F->isVarArg() &&
      F->getFunctionType() == Call.getFunctionType())
    return CallKind::Defined;
  const bool TakesPointer =
      any_of(Call.args(), [](const Value *Arg) { return Arg->getType()->isPtrOrPtrVectorTy(); });
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  const bool InRegisters = Asm && !isDevice(*Call.getModule()) &&
                           !StringRef(Asm->getConstraintString()).contains("~{memory}");
  const bool Pure = TakesPointer
                        ? Call.getIntrinsicID() == Intrinsic::ptrmask
                        : Libdevice || InRegisters || Call.onlyAccessesInaccessibleMemory();
  return Pure ? CallKind::Pure : CallKind::Opaque;
}

} // namespace adpass
