#include "rules/Library.h"

#include "rules/CudaLibrary.h"
#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InlineAsm.h"

namespace adpass {

// clang-format off
static const LibraryCall Table[] = {
    // C and C++.
    {"malloc _Znwm _Znam _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t _ZnwmSt11align_val_t* "
     "_ZnamSt11align_val_t*", Role::Allocate, "n"},
    {"calloc", Role::Allocate, "hn"},
    {"aligned_alloc memalign", Role::Allocate, "-n"},
    {"posix_memalign", Role::Allocate, "o-n"},
    {"free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t "
     "_ZdlPvSt11align_val_t* _ZdaPvSt11align_val_t* _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t",
     Role::Free, "d"},
    {"llvm.memcpy llvm.memcpy.inline llvm.memmove memcpy memmove __memcpy_chk __memmove_chk",
     Role::Copy, "dsn"},
    {"llvm.memset llvm.memset.inline memset __memset_chk", Role::Fill, "dvn"},
    {"bzero explicit_bzero", Role::Fill, "dn"},
    {"llvm.threadlocal.address llvm.launder.invariant.group llvm.strip.invariant.group "
     "llvm.ptr.annotation llvm.annotation llvm.expect llvm.expect.with.probability", Role::Identity},
    {"setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk "
     "getcontext setcontext swapcontext", Role::Refused},

    // Hints, output, text, clocks and the machinery of exceptions.
    {"llvm.assume llvm.lifetime.start llvm.lifetime.end llvm.invariant.start llvm.invariant.end "
     "llvm.experimental.noalias.scope.decl llvm.stacksave llvm.stackrestore llvm.prefetch "
     "llvm.objectsize llvm.is.constant llvm.var.annotation llvm.fake.use llvm.trap llvm.ubsantrap "
     "printf fprintf vprintf __printf_chk __fprintf_chk puts fputs putchar putc fputc fwrite fflush "
     "perror strlen strcmp strncmp memcmp bcmp abs labs llabs rand random drand48 clock "
     "__errno_location __assert_fail __assertfail __ubsan_handle_* "
     "_ZNSols* _ZNSo9_M_insert* _ZNSo3putEc _ZNSo5flushEv _ZSt4endl* _ZSt16__ostream_insert* "
     "_ZStlsISt11char_traitsIcEERSt13basic_ostream* _ZNSt3__113basic_ostream* "
     "_ZNSt6chrono3_V212steady_clock3nowEv _ZNSt6chrono3_V212system_clock3nowEv "
     "atoi atol __asan_* __cxa_guard_* __cxa_allocate_exception __cxa_free_exception __cxa_begin_catch "
     "__cxa_end_catch __cxa_get_exception_ptr __cxa_atexit", Role::Inactive},
    {"sprintf snprintf __sprintf_chk __snprintf_chk strcpy strncpy strcat time gettimeofday",
     Role::Inactive, "w"},
    {"clock_gettime", Role::Inactive, "-w"},

    // Device code.
    {"adpass.op.shuffle:* adpass.op.unshuffle:*", Role::Shuffle},
    {"llvm.nvvm.barrier.cta.sync.* llvm.nvvm.barrier.cta.red.* llvm.nvvm.bar.warp.sync",
     Role::Barrier},
    {"llvm.nvvm.barrier.* llvm.nvvm.membar.* llvm.nvvm.fence.*", Role::Fence},
    {"llvm.nvvm.isspacep.*", Role::Inactive},

    // What a derivative itself calls.
    {"adpass.op.tape:* adpass.op.close:* __adpass_tape_mark __adpass_tape_rewind", Role::Tape},
    {"__adpass_tape_reserve __adpass_tape_reserve_arrays", Role::Allocate, "Thn"},
    {"__adpass_copy_floats", Role::Copy, "Fdsn"},
    {"__adpass_copy_pointers", Role::Copy, "Adsn"},
    {"__adpass_copy_adjoint", Role::Drain, "Fsdn"},
    {"__adpass_zero_adjoint", Role::Fill, "Fd-n"},
    {"__adpass_adopt_pointers", Role::Fill, "Ad-n"},
    {"__adpass_cuda_copy_pointers", Role::Copy, "AdsnhpqktaT", Space::Cuda},
    {"__adpass_cuda_copy_adjoint", Role::Drain, "FsdnhqpktaT", Space::Cuda},
    {"__adpass_cuda_zero_adjoint", Role::Fill, "Fd-nhp-ktaT", Space::Cuda},
    {"__adpass_cuda_adopt_pointers", Role::Fill, "Ad-nhp-ktaT", Space::Cuda},
    {"__adpass_cuda_zero", Role::Fill, "-d-nhp-ktaT", Space::Cuda},
    {"__adpass_cuda_settle __adpass_cuda_wait_as_free", Role::HostWait, "", Space::Cuda},
    {"__adpass_clear_shadow __adpass_cuda_clear_shadow", Role::Inactive, "w"},
    {"adpass.op.own:* __adpass_fail __adpass_check_shadow __adpass_cuda_common_pitch "
     "__adpass_cuda_record_adjoint __adpass_cuda_wait_adjoint", Role::Inactive},
};
// clang-format on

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
    for (const LibraryCall &Entry : concat<const LibraryCall>(ArrayRef(Table), cudaLibrary()))
      for (StringRef Name : split(Entry.Names, ' '))
        if (Name.consume_back("*"))
          Prefixes.emplace_back(Name, &Entry);
        else
          Exact[Name] = &Entry;
  }

  const LibraryCall *find(StringRef Name) const {
    for (auto [Prefix, Entry] : Prefixes)
      if (Name.starts_with(Prefix))
        return Entry;
    return Exact.lookup(Name);
  }

  StringMap<const LibraryCall *> Exact;
  SmallVector<std::pair<StringRef, const LibraryCall *>> Prefixes;
};
} // namespace

static const LibraryCall *findName(StringRef Name) {
  static const Index Names;
  return Names.find(Name.starts_with("cu") ? withoutCudaSuffixes(Name) : Name);
}

const LibraryCall *findLibraryCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Call && Call->isInlineAsm() && isDevice(*I.getModule()) && Call->getType()->isVoidTy() &&
      all_of(Call->args(), [](const Value *V) { return V->getType()->isIntegerTy(32); })) {
    const StringRef Text = cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
    if (Text.contains("bar") || Text.contains("fence"))
      return findName("llvm.nvvm.fence.");
  }
  const Function *F = Call ? calleeOf(*Call) : nullptr;
  if (!F)
    return nullptr;
  StringRef Name = F->getIntrinsicID() ? Intrinsic::getBaseName(F->getIntrinsicID()) : F->getName();
  const LibraryCall *Entry = findName(isStub(*F) ? StringRef(StubPrefix) : Name);
  if (!Entry || Call->arg_size() < Entry->Params.size())
    return nullptr;
  // A program's own `clock` or `random` is free to compute something differentiable.
  const bool Replaced = Entry->Does == Role::Inactive && Entry->Memory == Space::Plain &&
                        !F->isDeclaration() && !Name.starts_with("_");
  return Replaced ? nullptr : Entry;
}

bool usesStreams(const Module &M) {
  return any_of(M, [](const Function &F) {
    const LibraryCall *Entry = findName(F.getName());
    return Entry && (Entry->Does == Role::Launch ||
                     (Entry->Params.contains(Stream) && Entry->Params.contains(Bytes) &&
                      !Entry->Params.contains(OnTape)));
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
  const Function *F = calleeOf(Call);
  // libdevice's bodies are approximations, often on bits. Its reinterpreting casts are plain code.
  const bool Libdevice = F && F->getName().starts_with("__nv_") && !F->getName().contains("_as_");
  if (F && !Libdevice && !F->isDeclaration() && !F->isInterposable() && !F->isVarArg() &&
      F->getFunctionType() == Call.getFunctionType())
    return CallKind::Defined;
  const bool TakesPointer =
      any_of(Call.args(), [](const Value *Arg) { return Arg->getType()->isPtrOrPtrVectorTy(); });
  const bool Pure = TakesPointer ? Call.getIntrinsicID() == Intrinsic::ptrmask
                                 : Libdevice || Call.onlyAccessesInaccessibleMemory();
  return Pure ? CallKind::Pure : CallKind::Opaque;
}

} // namespace adpass
