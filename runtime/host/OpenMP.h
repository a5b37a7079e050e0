// The part of LLVM's OpenMP runtime that derivatives use.
#pragma once

#include "common/Platform.h"

namespace adpass::runtime {

/// A place in the source.
struct Ident {
  int32_t Reserved, Flags, Unused[2];
  const char *Text;
};

using Microtask = void(int32_t *Global, int32_t *Number, void *Arguments);

extern "C" {
int32_t __kmpc_global_thread_num(const Ident *);
void __kmpc_push_num_threads(const Ident *, int32_t Global, int32_t Threads);
void __kmpc_fork_call(const Ident *, int32_t Count, Microtask *, ...);
void __kmpc_barrier(const Ident *, int32_t Global);
void __kmpc_critical(const Ident *, int32_t Global, void *Lock);
void __kmpc_end_critical(const Ident *, int32_t Global, void *Lock);
void __kmpc_copyprivate(const Ident *, int32_t Global, size_t, void *Data, void (*)(void *, void *),
                        int32_t Gives);
// NOLINTBEGIN(readability-identifier-naming)
int omp_get_thread_num();
int omp_get_num_threads();
int omp_get_dynamic();
void omp_set_dynamic(int);
// NOLINTEND(readability-identifier-naming)
}

/// Returns to each thread of a team the \p Pointer of the one that \p Gives it.
ADPASS_API void *__adpass_team_share(void *Pointer, int32_t Gives);

} // namespace adpass::runtime
