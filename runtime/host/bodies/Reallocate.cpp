// realloc, in terms of calls that have rules. The reverse sweep keeps every old block, so a block
// grows by half as much again as is asked for: many small steps then take linear memory.

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

extern "C" void *__adpass_body_realloc(void *Old, size_t Bytes) {
  const size_t Room = malloc_usable_size(Old);
  if (Bytes <= Room && Bytes > Room / 2) {
    __asm__("" : "+r"(Old)); // The optimiser must forget the size that was first asked for.
    return Old;
  }
  const size_t More = Room + (Room / 2 & ~size_t{15}); // It must not end within a number.
  const size_t Ample = Bytes > Room && Bytes < More ? More : Bytes;
  void *New = Bytes || !Old ? malloc(Ample) : nullptr;
  if (New && Old)
    memcpy(New, Old, Bytes < Room ? Bytes : Room);
  if (New || !Bytes)
    free(Old);
  return New;
}

extern "C" void *__adpass_body_reallocarray(void *Old, size_t Count, size_t Size) {
  size_t Bytes;
  return __builtin_mul_overflow(Count, Size, &Bytes) ? nullptr : __adpass_body_realloc(Old, Bytes);
}
