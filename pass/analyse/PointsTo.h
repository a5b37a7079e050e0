// Which memory each pointer may lead to.
//
// The analysis is inclusion-based and field-sensitive, and ignores the order of instructions. An
// object is an allocation site, a global, or a piece of the caller's memory. The caller's memory is
// discovered as the program follows pointers into it, and its pieces may overlap in any way.
#pragma once

#include "analyse/Flow.h"
#include "prepare/Prepare.h"
#include "llvm/ADT/SetVector.h"
#include <deque>

namespace adpass {

/// The byte offsets Base + k * Stride, for any integer k.
struct Offsets {
  int64_t Base = 0;
  uint64_t Stride = 0;

  Offsets operator+(Offsets Other) const;
  Offsets operator-(Offsets Other) const { return *this + Offsets{-Other.Base, Other.Stride}; }
  bool contains(Offsets Other) const;
  /// The first of the offsets that isn't negative, if there are several.
  int64_t first() const;
};

struct Object;

struct Place {
  Object *Obj;
  Offsets At;
};

using Places = SmallVector<Place, 1>;

struct Object {
  enum KindTy {
    Register,       ///< The bytes of an SSA value.
    Stack,          ///< An alloca.
    Heap,           ///< Allocated under the request.
    Variable,       ///< A `__shared__` or `__device__` variable, which can be given a shadow.
    Caller,         ///< Reached from an argument that has a shadow.
    CallerConstant, ///< Reached from an argument that has none.
    Global,         ///< A global variable, or memory that one leads to.
    Library         ///< Returned by code that can't be seen.
  };
  struct Field {
    Offsets At;
    Places Targets;
  };

  KindTy Kind;
  unsigned Id;
  Value *Origin;
  bool Private = false;    ///< An entry function's by-value memory, which overlaps nothing.
  bool Unneeded = false;   ///< Reached from an ad_dupnoneed argument.
  bool Escapes = false;    ///< Local, and reachable from outside the request.
  bool Lent = false;       ///< A function of text may have handed out pointers into it.
  bool Returned = false;   ///< The same, from memory whose shadow is the caller's.
  bool Shadowable = false; ///< Global, and can be given a shadow.
  bool Optional = false;   ///< Perhaps its own shadow, though it is an argument or local.
  bool Detached = false;   ///< The program says that it holds no derivatives.
  /// For the caller's memory and globals: stands for whatever their pointers led to beforehand.
  Object *Beyond = nullptr;
  SmallVector<Field, 1> Pointers = {};

  /// Whether any shadow that it has is of the request's own making.
  bool isLocal() const { return Kind == Stack || Kind == Heap || Kind == Variable; }
  /// Whether it can't be given a shadow.
  bool isConstant() const {
    return Kind == CallerConstant || Kind == Library || (Kind == Global && !Shadowable);
  }
  /// Whether it is a piece of the memory that global pointers and exceptions lead to.
  bool isAmbient() const;
  /// Whether no one but the request ever sees its shadow.
  bool hasOwnShadow() const { return Kind != Caller && !Returned; }
  bool isReadOnly() const;
  /// Whether it may overlap other objects for which this holds.
  bool isExposed() const { return isLocal() ? Escapes || Lent : Kind != Register && !Private; }
};

class PointsTo {
public:
  explicit PointsTo(const Program &P);

  /// Where the pointer at byte \p Offset of \p V may lead.
  Places targets(const Value *V, uint64_t Offset = 0) const;
  /// Where the bytes at one end of a transfer may lie.
  Places places(const Side &S) const;
  /// The objects at \p Pointer and, if \p Deep, all that their pointers lead to.
  SetVector<Object *> reachedFrom(const Value *Pointer, bool Deep) const;
  /// The object for the bytes of \p V, or null if they are never moved.
  Object *registerOf(const Value *V) const { return Registers.lookup(V); }
  /// The object that \p Site allocates.
  Object *allocationOf(const Value *Site) const { return Allocations.lookup(Site); }

  /// Stands for all ambient memory.
  const Object &ambient() const { return Objects.front(); }
  const std::deque<Object> &objects() const { return Objects; }
  ArrayRef<Transfer> transfers() const { return Transfers; }
  ArrayRef<Transfer> transfers(const Instruction &I) const;

private:
  class Solver;

  std::deque<Object> Objects;
  std::vector<Transfer> Transfers;
  DenseMap<const Instruction *, std::pair<unsigned, unsigned>> TransferRange;
  DenseMap<const Value *, Object *> Registers, Allocations;
};

/// Whether \p I is integer arithmetic whose result may be an address in the same object as an
/// operand's, as when a pointer is aligned by hand.
bool adjustsAddress(const Instruction &I);

} // namespace adpass
