#include "rules/Library.h"

#include "rules/CudaLibrary.h"
#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"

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
    {"__dynamic_cast", Role::Downcast},
    {"__cxa_allocate_exception __cxa_begin_catch __cxa_get_exception_ptr", Role::Exception},
    {"setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk "
     "getcontext setcontext swapcontext", Role::Refused},

    // Hints, output, text, clocks and the machinery of exceptions.
    {"llvm.assume llvm.lifetime.start llvm.lifetime.end llvm.invariant.start llvm.invariant.end "
     "llvm.experimental.noalias.scope.decl llvm.stacksave llvm.stackrestore llvm.prefetch "
     "llvm.objectsize llvm.is.constant llvm.var.annotation llvm.fake.use llvm.trap llvm.ubsantrap "
     "printf fprintf vprintf __printf_chk __fprintf_chk puts fputs putchar putc fputc fwrite fflush "
     "perror strlen strcmp strncmp memcmp bcmp abs labs llabs rand random drand48 clock "
     "__errno_location __assert_fail __assertfail __ubsan_handle_* "
     "vfprintf strnlen strcasecmp strspn strcspn tolower toupper __ctype_* getenv srand srand48 "
     "srandom lrand48 mrand48 getpid sysconf usleep sleep fopen fclose ferror feof fgetc getc "
     "atoi atol atoll atof malloc_usable_size abort exit _exit __asan_* __sanitizer_annotate_* "
     "_ZNSo* _ZStlsISt11char_traitsIcEERSt13basic_ostream* "
     "std::basic_ostream std::endl "
     "std::flush std::__ostream_insert std::__put_character_sequence _ZNSt6chrono3_V2* "
     "_ZNSt3__16chrono12steady_clock* _ZNSt3__16chrono12system_clock* _ZNSaIcE* "
     "std::_Hash_bytes std::__hash_memory std::__next_prime std::terminate std::uncaught_exceptions "
     "std::__libcpp_verbose_abort std::__glibcxx_assert_fail __clang_call_terminate "
     "__cxa_guard_* __cxa_throw __cxa_rethrow __cxa_free_exception __cxa_bad_cast __cxa_bad_typeid "
     "_Unwind_Resume_or_Rethrow llvm.eh.typeid.for llvm.donothing __cxa_atexit __cxa_thread_atexit",
     Role::Inactive},
    {"sscanf fscanf scanf __isoc99_sscanf __isoc99_fscanf __isoc99_scanf __isoc23_* fgets fread "
     "vsprintf vsnprintf strtod strtof strtold strtol strtoll strtoul strtoull strchr strrchr "
     "strstr memchr strdup strncat strerror strftime rand_r __cxa_end_catch "
     "std::basic_string _ZNSs* std::to_string std::stod std::stof std::stold std::stoi std::stol "
     "std::stoul std::getline _ZNSi* _ZNSd* std::basic_istream std::basic_iostream std::basic_ios "
     "std::ios_base std::basic_streambuf std::basic_stringbuf std::basic_filebuf "
     "std::basic_ostringstream std::basic_istringstream std::basic_stringstream std::basic_ofstream "
     "std::basic_ifstream std::basic_fstream std::locale std::ctype std::random_device "
     "_ZNSt8__detail20_Prime_rehash_policy* _ZNSt3__119__shared_weak_countD* "
     "_ZNSt3__114__shared_countD* std::exception std::logic_error std::domain_error "
     "std::invalid_argument std::length_error std::out_of_range std::runtime_error std::range_error "
     "std::overflow_error std::underflow_error std::bad_alloc std::bad_array_new_length "
     "std::bad_cast std::bad_function_call std::exception_ptr _ZNSt15__exception_ptr* "
     "std::current_exception std::rethrow_exception", Role::Text},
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
    {"__adpass_overlay_open", Role::Allocate},
    {"adpass.op.overlay:*", Role::Upkeep, "d"},
    {"__adpass_overlay_close", Role::Free, "d"},
    {"__adpass_adopt_addresses", Role::Fill, "-d-n"},
    {"__adpass_reset_numbers __adpass_reset_own_numbers __adpass_clear_pointers", Role::Upkeep, "-d"},
    {"adpass.op.own:* __adpass_find_layout __adpass_fail __adpass_check_shadow __adpass_cuda_common_pitch "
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
        if (Name.consume_front("std::"))
          Standard[Name] = &Entry;
        else if (Name.consume_back("*"))
          Prefixes.emplace_back(Name, &Entry);
        else
          Exact[Name] = &Entry;
  }

  const LibraryCall *find(StringRef Name) const {
    std::string Mutable;
    if (Name.starts_with("_ZNK"))
      Name = Mutable = ("_ZN" + Name.drop_front(4)).str();
    for (auto [Prefix, Entry] : Prefixes)
      if (Name.starts_with(Prefix))
        return Entry;
    if (!Name.consume_front("_ZNSt") && !Name.consume_front("_ZSt"))
      return Exact.lookup(Name);
    Name.consume_front("7__cxx11") || Name.consume_front("3__1");
    size_t Length = 0;
    Name.consumeInteger(10, Length);
    // The library throws through functions that take only text.
    return Standard.lookup(Name.starts_with("__throw_") ? "terminate" : Name.take_front(Length));
  }

  StringMap<const LibraryCall *> Exact, Standard;
  SmallVector<std::pair<StringRef, const LibraryCall *>> Prefixes;
};
} // namespace

static const LibraryCall *findName(StringRef Name) {
  static const Index Names;
  return Names.find(Name.starts_with("cu") ? withoutCudaSuffixes(Name) : Name);
}

/// Whether \p Call is a virtual call of what() on an exception that has just been caught.
static bool asksWhat(const CallBase &Call) {
  using namespace PatternMatch;
  constexpr int64_t Slot = 2 * sizeof(void *);
  const auto *Caught = Call.arg_size() == 1 ? dyn_cast<CallBase>(Call.getArgOperand(0)) : nullptr;
  Value *Entry;
  int64_t Offset = 0;
  return Caught && Caught->getCalledOperand()->getName() == "__cxa_begin_catch" &&
         Call.getType()->isPointerTy() && match(Call.getCalledOperand(), m_Load(m_Value(Entry))) &&
         GetPointerBaseWithConstantOffset(Entry, Offset, Call.getDataLayout()) && Offset == Slot;
}

/// The name of a known function that does what \p Call, which names none, does; or "".
static StringRef standIn(const CallBase &Call) {
  if (!Call.isInlineAsm())
    return asksWhat(Call) ? "strlen" : "";
  const StringRef Text = cast<InlineAsm>(Call.getCalledOperand())->getAsmString();
  if (isDevice(*Call.getModule()) && Call.getType()->isVoidTy() &&
      all_of(Call.args(), [](const Value *V) { return V->getType()->isIntegerTy(32); }) &&
      (Text.contains("bar") || Text.contains("fence")))
    return "llvm.nvvm.fence.";
  // Empty assembly only holds the optimiser back.
  if (Text.empty() && Call.getType()->isVoidTy())
    return "llvm.donothing";
  return Text.empty() && Call.arg_size() == 1 && Call.getType() == Call.getArgOperand(0)->getType()
             ? "llvm.annotation"
             : "";
}

const LibraryCall *findLibraryCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *F = Call ? calleeOf(*Call) : nullptr;
  if (!F)
    return Call ? findName(standIn(*Call)) : nullptr;
  StringRef Name = F->getIntrinsicID() ? Intrinsic::getBaseName(F->getIntrinsicID()) : F->getName();
  const LibraryCall *Entry = findName(isStub(*F) ? StringRef(StubPrefix) : Name);
  if (!Entry || Call->arg_size() < Entry->Params.size())
    return nullptr;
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
