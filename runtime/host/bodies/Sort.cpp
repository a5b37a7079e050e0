// Sorting and searching: the C library's, and the sorts that libc++ keeps out of line.
//
// Nothing here is recursive, so inlining turns the comparator and the size of an element into
// constants. Every offset is a multiple of that size, which keeps the fields of an element apart.

#include "common/Platform.h"

namespace adpass::runtime {

static size_t lesser(size_t A, size_t B) { return A < B ? A : B; }

/// A stable merge sort. As C requires, \p IsAfter is only given elements of the array itself.
template <class Order> static void sort(void *Array, size_t Count, size_t Size, Order IsAfter) {
  if (Count < 2 || !Size)
    return;
  char *Data = static_cast<char *>(Array);
  char *Merged = static_cast<char *>(__builtin_malloc(Count * Size));
  if (!Merged)
    __adpass_fail("out of memory for a sort");
  for (size_t Run = 1; Run < Count; Run *= 2) {
    for (size_t Start = 0; Start < Count; Start += 2 * Run) {
      const size_t Middle = lesser(Start + Run, Count), End = lesser(Middle + Run, Count);
      for (size_t To = Start, Left = Start, Right = Middle; To < End; ++To) {
        const bool TakeRight =
            Left == Middle || (Right < End && IsAfter(Data + Left * Size, Data + Right * Size));
        const size_t From = TakeRight ? Right++ : Left++;
        __builtin_memcpy(Merged + To * Size, Data + From * Size, Size);
      }
    }
    __builtin_memcpy(Data, Merged, Count * Size);
  }
  __builtin_free(Merged);
}

using Comparator = int(const void *, const void *);

ADPASS_API void __adpass_body_qsort(void *Array, size_t Count, size_t Size, Comparator *Compare) {
  sort(Array, Count, Size, [=](const void *A, const void *B) { return Compare(A, B) > 0; });
}

ADPASS_API void __adpass_body_qsort_r(void *Array, size_t Count, size_t Size,
                                      int (*Compare)(const void *, const void *, void *),
                                      void *Context) {
  sort(Array, Count, Size,
       [&](const void *A, const void *B) { return Compare(A, B, Context) > 0; });
}

ADPASS_API const void *__adpass_body_bsearch(const void *Key, const void *Array, size_t Count,
                                             size_t Size, Comparator *Compare) {
  for (size_t Start = 0, End = Count; Start < End;) {
    const size_t Middle = Start + (End - Start) / 2;
    const void *Element = static_cast<const char *>(Array) + Middle * Size;
    const int Order = Compare(Key, Element);
    if (!Order)
      return Element;
    if (Order < 0)
      End = Middle;
    else
      Start = Middle + 1;
  }
  return nullptr;
}

template <class T> static void sortRange(T *First, T *End) {
  sort(First, End - First, sizeof(T), [](const void *A, const void *B) {
    return *static_cast<const T *>(A) > *static_cast<const T *>(B);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
/// std::__sort<std::__less<Type> &, Type *>, where \p Code is the type's mangled name.
#define LIBCXX_SORT(Type, Code)                                                                    \
  void sortNumbers(Type *First, Type *End, void *) __asm__(                                        \
      "__adpass_body__ZNSt3__16__sortIRNS_6__lessI" Code Code "EEP" Code "EEvT0_S5_T_");           \
  void sortNumbers(Type *First, Type *End, void *) { sortRange(First, End); }
// NOLINTEND(bugprone-macro-parentheses)
LIBCXX_SORT(float, "f")
LIBCXX_SORT(double, "d")
LIBCXX_SORT(long double, "e")

} // namespace adpass::runtime
