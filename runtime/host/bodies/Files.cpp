// What is read from a file is a constant, which takes the place of any active numbers.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern "C" size_t __adpass_body_fread(void *To, size_t Size, size_t Count, FILE *From) {
  void *Constant = Size ? calloc(Count, Size) : nullptr;
  if (!Constant)
    return 0;
  const size_t Items = fread(Constant, Size, Count, From);
  memcpy(To, Constant, Items * Size);
  free(Constant);
  return Items;
}

extern "C" size_t __adpass_body___fread_chk(void *To, size_t Room, size_t Size, size_t Count,
                                            FILE *From) {
  if (Size && Count > Room / Size)
    abort();
  return __adpass_body_fread(To, Size, Count, From);
}
