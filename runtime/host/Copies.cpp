// The matrices that the forward sweep keeps. An iterative solver gives the same one to BLAS in each
// step, and the compiler can seldom prove it. So a matrix is compared with its last copy.

#include "host/Maps.h"

namespace adpass::runtime {

struct Copies {
  static constexpr size_t Count = 61, SmallestBytes = 1024;
  struct {
    char *Data;
    size_t Bytes;
  } Last[Count];
};

ADPASS_API void *__adpass_keep_runs(Tape *T, const void *Data, size_t Bytes, size_t Runs,
                                    ptrdiff_t Pitch) {
  if (static_cast<size_t>(Pitch) == Bytes) {
    Bytes *= Runs;
    Runs = 1;
  }
  if (Bytes * Runs < Copies::SmallestBytes)
    return copyRuns(T, Data, Bytes, Runs, Pitch);
  if (!T->Kept)
    T->Kept = place(T, Copies{});
  auto &Last = T->Kept->Last[reinterpret_cast<uintptr_t>(Data) % Copies::Count];
  bool Same = Last.Bytes == Bytes * Runs;
  for (size_t Run = 0; Same && Run < Runs; ++Run)
    Same = __builtin_memcmp(Last.Data + Run * Bytes,
                            static_cast<const char *>(Data) + static_cast<ptrdiff_t>(Run) * Pitch,
                            Bytes) == 0;
  if (!Same)
    Last = {copyRuns(T, Data, Bytes, Runs, Pitch), Bytes * Runs};
  return Last.Data;
}

} // namespace adpass::runtime
