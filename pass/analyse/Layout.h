// Where the floats and pointers lie in a stretch of bytes.
#pragma once

#include "Interface.h"
#include "analyse/PointsTo.h"

namespace adpass {

struct Layout {
  /// Adjacent scalars of one floating or pointer type.
  struct Run {
    uint64_t Offset, Count;
    Type *Ty;
  };

  /// In address order. Those at or after Prefix repeat every Period bytes, unless that is zero.
  SmallVector<Run, 1> Runs;
  /// What the bytes that are in conflict may hold instead, in the same form.
  SmallVector<Run, 0> Alternatives = {};
  uint64_t Prefix = 0, Period = 0;
  uint64_t Kinds = 0;    ///< The runtime::Kinds of all its scalars.
  bool Gaps = false;     ///< Nothing is known about some of the bytes.
  bool Cuts = false;     ///< Only a part of some float lies in the stretch.
  bool Conflict = false; ///< Some bytes are used as more than one of these types.
  bool Masked = false;   ///< The bytes outside the runs are left as they are.
  /// Masked by a layout that a nested request finds at run time. The runs only tell its kind.
  bool Dynamic = false;

  /// Reads the floats, or else the pointers, of a constant that describe() has made.
  static Layout parse(const Value &Description, bool Floats);
  /// Whether it has a conflict that the runtime can settle, by looking at the bytes.
  bool isLeftToRunTime() const { return Conflict && !(Kinds & runtime::OtherKinds); }
  /// Whether the runtime knows all its types.
  bool isDescribable() const;
  /// A constant runtime::Layout.
  Constant *describe(Module &M) const;

  /// The floats and pointers in the first \p Size bytes, one by one.
  SmallVector<Leaf, 2> scalars(uint64_t Size, const DataLayout &DL) const;

  bool hasFloats() const {
    return any_of(Runs, [](const Run &R) { return R.Ty->isFloatingPointTy(); });
  }
  bool hasPointers() const {
    return any_of(Runs, [](const Run &R) { return R.Ty->isPointerTy(); });
  }
};

/// Evidence that \p Count adjacent scalars lie at each of some offsets.
struct Fact {
  Offsets At;
  uint64_t Count;
  Type *Ty;
  /// Where facts disagree the one with the higher rank wins. A fact that names few places is less
  /// likely to stem from a vague pointer, so the rank is the stride. Zero marks mere padding.
  uint64_t Rank;
};

inline uint64_t rankOf(Offsets At) { return At.Stride ? At.Stride : ~uint64_t{0}; }

/// Combines views of the same \p Size bytes. Each is a list of facts, relative to the first byte.
Layout resolveLayout(ArrayRef<SmallVector<Fact>> Views, uint64_t Size, const DataLayout &DL);

} // namespace adpass
