// The arguments of one launch of a marked kernel, and the launching of its variants.
#pragma once

#include "KernelInterface.h"
#include "host/Cuda.h"

namespace adpass::runtime {

template <class T> struct Span {
  T *First;
  size_t Count;

  T *begin() const { return First; }
  T *end() const { return First + Count; }
};

/// What stands between <<< and >>>.
struct Configuration {
  Dim3 Grid, Block;
  size_t SharedBytes;
  void *Stream;

  static Configuration pop();
  void push() const;
};

/// The summary of \p K, which is fetched from the device when it is first needed.
const Summary &summaryOf(Kernel &K);

class Arguments {
public:
  /// A set of arguments. Each odd one has the tangents of the one before it.
  enum Layer { Primal, Tangent, Adjoint, AdjointTangent, NumLayers };

  static size_t bytesFor(const Summary &S);
  /// Pops the configuration and reads the packs, of which any but the first may be null. The
  /// arguments are kept in \p Memory, which has the size that bytesFor() gives.
  Arguments(Kernel &K, const char *Slots, char *const (&Packs)[NumLayers], char *Memory);

  Span<const Summary::Parameter> parameters() const;
  Span<const Summary::Pointer> pointers() const;
  Span<const Summary::Float> floats() const;

  bool has(Layer L) const { return Homes[L]; }
  bool has(Variant V) const { return !(S.Missing >> V & 1); }
  /// In any layer but the first, null stands for a constant.
  char *&pointer(Layer L, const Summary::Pointer &P) const {
    return *reinterpret_cast<char **>(Values[L] + P.Offset);
  }
  /// Where the host keeps a parameter, or null if it is constant.
  char *home(Layer L, size_t Parameter) const { return Homes[L][Parameter]; }

  /// Runs the kernel, with its tangents if it has any. A failure is left for the program to find.
  bool runForward() const;
  /// Runs a reverse kernel. It adds the gradients of by-value parameters to the struct at
  /// \p Gradients, and their tangents to a second one after it, unless that is null.
  void runReverse(Variant V, char *Gradients, char *Ledger) const;
  /// Says so, once, if the launch writes numbers to memory that has no shadow in \p L.
  void warnOfLosses(Layer L, uint64_t Facts) const;
  /// Stops the program if the kernel lacks \p V.
  void require(Variant V) const;
  [[noreturn]] void fail(const char *Problem, const char *Detail = "") const;

  Kernel &K;
  const Summary &S;
  Configuration Shape;

private:
  void gather(Layer L, char *Pack);
  void gatherVariable(const Summary::Pointer &P, const char *Slots,
                      char *const (&Packs)[NumLayers]) const;
  int run(Variant V, char *Gradients = nullptr, char *Ledger = nullptr) const;

  char *Values[NumLayers] = {}; ///< Zeros for a layer that is absent.
  char **Homes[NumLayers] = {};
};

} // namespace adpass::runtime
