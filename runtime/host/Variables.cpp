// To host code under a request, a `__device__` or `__constant__` variable is an allocation that it
// opens at the start and closes at the end. So its shadow is allocated and freed like any other.

#include "host/Cuda.h"

namespace adpass::runtime {

/// Null if the device compile has dropped the variable.
ADPASS_API void *__adpass_variable_address(const void *Symbol) {
  void *Address = nullptr;
  const bool HadError = cudaPeekAtLastError();
  if (cudaGetSymbolAddress(&Address, Symbol) && !HadError)
    cudaGetLastError();
  return Address;
}

ADPASS_API int __adpass_variable_open(void **Address, size_t Bytes, const void *Symbol) {
  if (!Symbol)
    return cudaMalloc(Address, Bytes);
  *Address = __adpass_variable_address(Symbol);
  return 0;
}

ADPASS_API void __adpass_variable_close(void *Address, const void *Symbol) {
  if (!Symbol)
    CHECKED(cudaFree, Address);
}

} // namespace adpass::runtime
