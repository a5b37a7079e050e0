// The known functions of C, of C++, of device code and of derivatives themselves.

#include "rules/Library.h"

namespace adpass {

// clang-format off
static const LibraryCall CommonCalls[] = {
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
    {"__dynamic_cast strchr strrchr strstr memchr", Role::Interior},
    {"_ZNSi4readEPcl _ZNSt3__113basic_istreamIcNS_11char_traitsIcEEE4readEPcl", Role::Fill, "-dn"},
    {"__cxa_allocate_exception __cxa_begin_catch __cxa_get_exception_ptr", Role::Exception},
    {"__cxa_throw", Role::Throw},
    {"setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk "
     "getcontext setcontext swapcontext", Role::Refused},

    // Hints, output, text, clocks and the machinery of exceptions.
    {"llvm.assume llvm.lifetime.start llvm.lifetime.end llvm.invariant.start llvm.invariant.end "
     "llvm.experimental.noalias.scope.decl llvm.stacksave llvm.stackrestore llvm.prefetch "
     "llvm.objectsize llvm.is.constant llvm.var.annotation llvm.fake.use llvm.trap llvm.ubsantrap "
     "printf fprintf vprintf __printf_chk __fprintf_chk puts fputs putchar putc fputc fflush "
     "perror strlen strcmp strncmp memcmp bcmp abs labs llabs rand random drand48 clock "
     "__errno_location __assert_fail __assertfail __ubsan_handle_* "
     "vfprintf strnlen strcasecmp strspn strcspn tolower toupper __ctype_* getenv srand srand48 "
     "srandom lrand48 mrand48 getpid sysconf usleep sleep fopen fclose fseek ftell rewind ferror feof fgetc getc "
     "atoi atol atoll atof malloc_usable_size abort exit _exit __asan_* __sanitizer_annotate_* "
     "_ZNSo* _ZStlsIcSt11char_traitsIcE* _ZStlsISt11char_traitsIcEERSt13basic_ostream* "
     "std::basic_ostream std::endl "
     "std::flush std::__ostream_insert std::__put_character_sequence _ZNSt6chrono3_V2* "
     "_ZNSt3__16chrono12steady_clock* _ZNSt3__16chrono12system_clock* _ZNSaIcEC* _ZNSaIcED* "
     "std::_Hash_bytes std::__hash_memory std::__next_prime std::terminate std::__throw_ std::uncaught_exceptions "
     "std::__libcpp_verbose_abort std::__glibcxx_assert_fail __clang_call_terminate "
     "__cxa_guard_* __cxa_rethrow __cxa_free_exception __cxa_bad_cast __cxa_bad_typeid "
     "_Unwind_Resume_or_Rethrow llvm.eh.typeid.for llvm.donothing __cxa_atexit __cxa_thread_atexit",
     Role::Inactive},
    {"fwrite", Role::Inactive, "s"},
    {"_ZNSo5writeEPKcl _ZNSt3__113basic_ostreamIcNS_11char_traitsIcEEE5writeEPKcl", Role::Inactive, "-s"},
    {"sscanf fscanf scanf __isoc99_sscanf __isoc99_fscanf __isoc99_scanf __isoc23_sscanf fgets fread "
     "vsprintf vsnprintf strdup strncat strerror strftime rand_r __cxa_end_catch "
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
     "std::current_exception std::rethrow_exception _ZStrsIcSt11char_traitsIcE* "
     "std::to_chars", Role::Text},
    {"pthread_mutex_* pthread_rwlock_* std::mutex std::recursive_mutex", Role::Text},
    {"strtod strtof strtold strtol strtoll strtoul strtoull __isoc23_strto*", Role::Text, "-o"},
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
    LibraryCall::refused("__adpass_split_open __adpass_split_check", "split mode"),
    {"__adpass_copy_floats", Role::Copy, "Fdsn"},
    {"__adpass_copy_pointers", Role::Copy, "Adsn"},
    {"__adpass_copy_adjoint __adpass_copy_racing_adjoint", Role::Drain, "Fsdn"},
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
    {"__adpass_reset_* __adpass_clear_pointers", Role::Upkeep, "-d"},
    {"adpass.op.own:* __adpass_find_layout __adpass_fail __adpass_check_shadow __adpass_cuda_common_pitch "
     "__adpass_cuda_record_adjoint __adpass_cuda_wait_adjoint", Role::Inactive},
};
// clang-format on

ArrayRef<LibraryCall> commonLibrary() { return CommonCalls; }

} // namespace adpass
