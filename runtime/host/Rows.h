// The rows that a copy or a fill works on: where they are, and how the host reaches them.
#pragma once

#include "common/Tape.h"

namespace adpass::runtime {

/// The shadow side of a copy or fill by CUDA.
struct Transfer {
  const Layout *Contents;
  char *Dest, *Source;
  uint64_t Bytes, Rows, DestPitch, SourcePitch;
  uint64_t Direction; ///< A cudaMemcpyKind.
  void *Stream;
  uint64_t Async;
  Tape *On;
};

/// One side of a transfer.
struct Rows {
  Rows(const Transfer &T, char *Data, size_t Pitch, uint64_t CrossingToHere);

  /// Sets the rows to zero, after the work on the transfer's stream.
  void clear() const;

  const Transfer &T;
  char *Data;
  size_t Pitch;
  bool OnDevice, HostSees;
  /// Whether they belong to another device or context than the current one, and so may be out of
  /// the reach of its kernels and fills.
  bool Foreign = false;
  int Device = 0;
  void *Context = nullptr; ///< Null for the memory of a pool, and where the driver isn't linked.
};

/// Rows that the host can work on: the rows themselves, or a copy of them.
class Staged {
public:
  explicit Staged(const Rows &R);
  Staged(const Staged &) = delete;
  ~Staged();

  char *row(size_t I) const { return Data + I * Pitch; }
  void writeBack() const;

private:
  void copy(char *To, size_t ToPitch, const char *From, size_t FromPitch, int Kind) const;

  const Rows &R;
  char *Data;
  size_t Pitch;
};

/// Clears device memory with the best function that the program has.
void clearBytes(char *Data, size_t Bytes, void *Stream, bool Async);

} // namespace adpass::runtime
