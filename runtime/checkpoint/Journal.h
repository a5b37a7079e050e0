// What memory held at a checkpoint.
//
// Nothing is copied when a checkpoint is made. Each byte is saved just before the loop first reads
// or writes it, so the state is whatever the loop turns out to use. Reads count too, since the code
// after the loop may overwrite them. A journal is exact to the byte, since the next one may be
// another thread's.
#pragma once

#include "checkpoint/Containers.h"

namespace adpass::runtime {

class Journal;

/// Some of the bytes of a cache line. A mask has a bit for each.
struct Line {
  static constexpr size_t Size = 64;
  void write() const;

  char *Address;
  uint64_t Mask;
  char Bytes[Size];
};

/// A page of the host's memory, or an allocation of a device's.
class Piece : public Entry {
public:
  Piece(uintptr_t Key, size_t Cost) : Entry(Key), Cost(Cost) {}
  virtual ~Piece() = default;

  /// Adds what only \p Later has.
  virtual void absorb(const Piece & /*Later*/) {}
  /// Saves in \p Into what the same bytes hold now.
  virtual void saveAgain(Journal & /*Into*/) const {}
  virtual void restore() const {}

  size_t Cost;
};

/// A set of bytes that are no part of any state, since they were allocated after the checkpoint.
class FreshBytes {
public:
  void add(const char *Start, size_t Bytes);
  void clear();

private:
  friend class Journal;
  Table Pages;
};

class Journal {
public:
  /// Saves those of the bytes at \p Start that aren't saved yet, or \p Fresh.
  void save(const char *Start, size_t Bytes, const FreshBytes &Fresh);

  /// Whether the \p Bytes at \p Start are saved. It may say no if they span lines.
  bool has(const char *Start, size_t Bytes) const;

  /// The same as save(), and lists those of them that are no longer as in \p Known.
  void compare(const char *Start, size_t Bytes, const FreshBytes &Fresh, const Journal &Known,
               Array<Line> &Changed);
  /// Forgets all, and puts what the same bytes of the host hold now in \p Known.
  void moveNowTo(Journal &Known);

  template <class T> T *find(uintptr_t Key) const { return Pieces.find<T>(Key); }
  template <class T> T *add(T *New) {
    Cost += New->Cost;
    return Pieces.insert(New);
  }

  /// Takes over the journal that follows this one.
  void absorb(Journal &Later);
  /// Puts memory back and forgets it, having saved it in \p Before if there is one.
  void restore(Journal *Before);
  void clear();

  size_t Cost = 0; ///< In bytes.

private:
  template <class Visitor>
  void forEachUnsaved(const char *Start, size_t Bytes, const FreshBytes &Fresh, Visitor Visit);

  Table Pieces;
};

} // namespace adpass::runtime
