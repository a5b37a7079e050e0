// The two containers that checkpoints need, on malloc alone.
#pragma once

#include "common/Platform.h"

#include <stdlib.h>

namespace adpass::runtime {

inline void *required(void *Memory) {
  if (!Memory)
    __adpass_fail("out of memory for checkpoints; lower -adpass-memory-budget");
  return Memory;
}

template <class T> T lesser(T A, T B) { return A < B ? A : B; }
template <class T> T greater(T A, T B) { return A < B ? B : A; }

/// An array of items that can be moved as bytes.
template <class T> class Array {
public:
  size_t Size = 0;

  /// Makes room for \p Count more items, and returns the first.
  T *extend(size_t Count) {
    if ((Size += Count) > Capacity) {
      Capacity = 2 * Size;
      Items = static_cast<T *>(required(realloc(static_cast<void *>(Items), Capacity * sizeof(T))));
    }
    return end() - Count;
  }
  void push(const T &Item) { *extend(1) = Item; }
  void erase(size_t Index) {
    __builtin_memmove(Items + Index, Items + Index + 1, (--Size - Index) * sizeof(T));
  }
  void release() { free(static_cast<void *>(Items)); }

  T &operator[](size_t Index) const { return Items[Index]; }
  T *begin() const { return Items; }
  T *end() const { return Items + Size; }

private:
  T *Items = nullptr;
  size_t Capacity = 0;
};

/// What a Table holds.
struct Entry {
  explicit Entry(uintptr_t Key) : Key(Key) {}

  // NOLINTBEGIN(misc-new-delete-overloads)
  static void *operator new(size_t Bytes) { return required(malloc(Bytes)); }
  static void operator delete(void *Memory) { free(Memory); }
  // NOLINTEND(misc-new-delete-overloads)

  Entry *Next = nullptr;
  uintptr_t Key;
};

/// A hash table of entries, by their keys.
class Table {
public:
  template <class T> T *find(uintptr_t Key) const {
    Entry *Found = Count ? *bucketOf(Key) : nullptr;
    while (Found && Found->Key != Key)
      Found = Found->Next;
    return static_cast<T *>(Found);
  }

  template <class T> T *insert(T *New) {
    if (Count++ == Size)
      grow();
    link(New);
    return New;
  }

  /// Removes the entries for which \p Takes holds. It may destroy them.
  template <class T, class Predicate> void removeIf(Predicate Takes) {
    for (size_t I = 0; I < Size; ++I)
      for (Entry **Link = &Buckets[I]; *Link;)
        if (Entry *Next = (*Link)->Next; Takes(static_cast<T *>(*Link))) {
          *Link = Next;
          --Count;
        } else {
          Link = &(*Link)->Next;
        }
  }

  /// Hands every entry to \p Take, and gives up the table's own memory.
  template <class T, class Visitor> void drain(Visitor Take) {
    removeIf<T>([&](T *Each) { return Take(Each), true; });
    free(static_cast<void *>(Buckets));
    *this = {};
  }

private:
  Entry **bucketOf(uintptr_t Key) const {
    return &Buckets[(Key * 0x9E3779B97F4A7C15 >> 32) & (Size - 1)];
  }
  void link(Entry *New) const {
    New->Next = *bucketOf(New->Key);
    *bucketOf(New->Key) = New;
  }
  __attribute__((noinline)) void grow() {
    Table Old = *this;
    Size = Size ? 4 * Size : 16;
    Buckets = static_cast<Entry **>(required(calloc(Size, sizeof(Entry *))));
    Old.drain<Entry>([&](Entry *Each) { link(Each); });
  }

  Entry **Buckets = nullptr;
  size_t Size = 0, Count = 0;
};

} // namespace adpass::runtime
