// The floating-point numbers in a buffer of any MPI datatype. Their derivatives travel as a plain
// row of doubles, so the two ends may lay them out differently.
#pragma once

#include "mpi/Interface.h"

namespace adpass::runtime {

struct Numbers {
  void *Data; ///< Null stands for zeros that stay zero.
  size_t Count;
  Handle Type;

  /// How many there are in the first \p Bytes of a message from or to the buffer.
  size_t size(size_t Bytes = SIZE_MAX) const;

  /// Each of these does the first \p N, and \p Row has that many.
  void read(double *Row, size_t N) const;
  void write(const double *Row, size_t N) const;
  void add(const double *Row, size_t N) const;
  /// Reads, and leaves zeros.
  void take(double *Row, size_t N) const;
};

[[noreturn]] inline void failForBytes() {
  __adpass_fail("a message of bytes, or of a type that has no derivative, may hold active numbers; "
                "describe them as MPI_DOUBLE or MPI_FLOAT, or send it outside the request");
}

[[noreturn]] inline void failForBottom() {
  __adpass_fail("numbers at MPI_BOTTOM have no derivatives; give a buffer, and offsets from it");
}

/// Whether a message needs a derivative. This folds for the usual constants, and then a buffer of
/// integers stays inactive.
inline bool mayHoldNumbers(Handle Type, const void *Buffer) {
  if (Type == OfByte || Type == OfChar || Type == OfUnsignedChar || Type == OfUint8 ||
      Type == OfPacked) {
    if (Buffer && query::isActive(Buffer))
      failForBytes();
    return false;
  }
  return Type != OfInt && Type != OfUnsigned && Type != OfLong && Type != OfUnsignedLong &&
         Type != OfLongLong;
}

} // namespace adpass::runtime
