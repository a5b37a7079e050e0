// The calls in which libomp would run the program's code out of sight.

#include "host/OpenMP.h"

namespace adpass::runtime {

using Combiner = void(void *To, void *From);

/// Has each thread add its own part of a reduction, in a critical section. That is what 1 means.
ADPASS_API int32_t __adpass_body___kmpc_reduce_nowait(const Ident *At, int32_t Global, int32_t,
                                                      size_t, void *, Combiner *, void *Lock) {
  __kmpc_critical(At, Global, Lock);
  return 1;
}

ADPASS_API int32_t __adpass_body___kmpc_reduce(const Ident *At, int32_t Global, int32_t, size_t,
                                               void *, Combiner *, void *Lock) {
  __kmpc_critical(At, Global, Lock);
  return 1;
}

ADPASS_API void __adpass_body___kmpc_end_reduce_nowait(const Ident *At, int32_t Global,
                                                       void *Lock) {
  __kmpc_end_critical(At, Global, Lock);
}

ADPASS_API void __adpass_body___kmpc_end_reduce(const Ident *At, int32_t Global, void *Lock) {
  __kmpc_end_critical(At, Global, Lock);
  __kmpc_barrier(At, Global);
}

ADPASS_API void __adpass_body___kmpc_copyprivate(const Ident *At, int32_t Global, size_t,
                                                 void *Variables, Combiner *Copy, int32_t Gives) {
  __kmpc_barrier(At, Global);
  void *Given = __adpass_team_share(Variables, Gives);
  if (!Gives)
    Copy(Variables, Given);
  __kmpc_barrier(At, Global);
}

} // namespace adpass::runtime
