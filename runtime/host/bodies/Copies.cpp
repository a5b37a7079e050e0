// Copies of matrices.

#include "host/Cuda.h"
#include "host/Maps.h"

namespace adpass::runtime {

/// Equal matrices may have unequal derivatives, so under an outer request they share no copy.
ADPASS_API void *__adpass_body___adpass_keep_runs(Tape *T, const void *Data, size_t Bytes,
                                                  size_t Runs, ptrdiff_t Pitch) {
  return copyRuns(T, Data, Bytes, Runs, Pitch);
}

template <int Kind>
static int copyMatrix(size_t Rows, size_t Cols, size_t Bytes, const void *From, size_t FromLead,
                      void *To, size_t ToLead) {
  constexpr int MappingError = 11;
  const int Status =
      FromLead == Rows && ToLead == Rows
          ? cudaMemcpy(To, From, Rows * Cols * Bytes, Kind)
          : cudaMemcpy2D(To, ToLead * Bytes, From, FromLead * Bytes, Rows * Bytes, Cols, Kind);
  return Status ? MappingError : 0;
}

#define COPIES(Verb, Kind)                                                                         \
  ADPASS_BODY(int, cublas##Verb##Matrix, int Rows, int Cols, int Bytes, const void *From,          \
              int FromLead, void *To, int ToLead) {                                                \
    return copyMatrix<Kind>(Rows, Cols, Bytes, From, FromLead, To, ToLead);                        \
  }                                                                                                \
  ADPASS_BODY(int, cublas##Verb##Vector, int N, int Bytes, const void *From, int FromStep,         \
              void *To, int ToStep) {                                                              \
    return copyMatrix<Kind>(1, N, Bytes, From, FromStep, To, ToStep);                              \
  }
COPIES(Set, HostToDevice)
COPIES(Get, DeviceToHost)

} // namespace adpass::runtime
