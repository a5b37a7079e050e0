// A shadow that can't be had stops the program, since the derivative would be wrong without it.

#include "common/Platform.h"

/// Makes the new allocation \p Shadow the shadow of \p Primal.
ADPASS_API void __adpass_clear_shadow(void *Shadow, const void *Primal, size_t Bytes) {
  if (Shadow)
    __builtin_memset(Shadow, 0, Bytes);
  else if (Primal && Bytes)
    __adpass_fail("out of memory for a shadow");
}
