// Which floats have a derivative, and which memory has a shadow.
//
// Each property spreads from the request's arguments along the edges of one graph, whose nodes are
// the objects of the points-to analysis. What the later stages can't follow is tracked in the same
// way, so that it is refused only where a derivative would really be lost.
#pragma once

#include "analyse/Launches.h"
#include "analyse/Sharing.h"
#include "rules/Custom.h"
#include "rules/Library.h"
#include "llvm/ADT/BitVector.h"

namespace adpass {

class Activity {
public:
  enum Property : unsigned {
    /// Holds floats that depend on the active arguments. In memory that can't have a shadow, their
    /// derivatives are lost.
    Active,
    /// Memory that has a shadow, or a value that holds a pointer to such memory.
    Shadowed,
    /// Holds integers that were computed from the bits of an active float.
    Scrambled,
    /// Holds bytes of the caller's or a kernel's active memory about whose type nothing is known.
    Untyped,
    /// Holds integers that were computed from an address in shadowed memory, and lost track of it.
    Obscured,
    /// Ambient memory to which active floats are written as such, and not under a variable's name.
    Filled,
    /// Holds what a program's linear rule computes from its tangents.
    Tangent,
    NumProperties
  };

  Activity(const Program &P, const PointsTo &Pointers, const Types &Contents);

  bool is(const Object &Obj, Property P) const { return Holds[Obj.Id * NumProperties + P]; }
  bool is(const Value &V, Property P) const;
  /// Whether any memory that \p Pointer may lead to has the property.
  bool reaches(const Value &Pointer, Property P) const;

  /// The scalars within \p V that have a tangent or a shadow pointer.
  SmallVector<Leaf, 2> slotsOf(const Value &V) const;

  /// Whether \p Pointer may lead to memory that has no shadow. Its shadow is then equal to it. Any
  /// pointer that the caller keeps in memory may be of that kind.
  bool mayBeConstant(const Value &Pointer) const;

  /// Whether \p T passes bytes of unknown type from the caller's or a kernel's active memory
  /// to where either can read them.
  bool isAmbiguous(const Transfer &T) const;

  /// Whether a kernel may find active numbers in \p R.
  bool carriesInto(const Reached &R) const { return is(*R.At.Obj, Active) && mayCarry(R); }

  /// Whether an argument of \p Call has a derivative, or leads to one.
  bool isGivenDerivatives(const CallBase &Call) const;

  /// Global memory that holds active values, where unknown code may find them; or null.
  const Object *visibleGlobal() const { return Visible; }

  /// Whether the shadow of \p Obj is in the overlay. See runtime/host/Overlay.cpp.
  bool isOverlaid(const Object &Obj) const;

  const PointsTo &Pointers;
  const Types &Contents;
  const Sharing Threads;

private:
  void connect(const Object *From, Property Cause, const Object *To, Property Effect);
  void connect(const Transfer &T);
  void connectComputation(Instruction &I);
  bool mayCarry(const Reached &R) const;
  void connectLaunch(const Launch &L);
  void connectCustom(const CustomCall &C);
  void connectMap(CallBase &Call, const LibraryCall &Known, SmallVectorImpl<unsigned> &Seeds);
  void connectGlobals();
  void connectAliases(const Program &P);
  void connectPointers(const Object &Holder, SmallVectorImpl<unsigned> &Seeds);
  void solve(const Program &P);

  std::vector<SmallVector<unsigned, 0>> Edges;
  BitVector Holds;
  DenseSet<const Object *> HandedOut; ///< To a kernel or a rule.
  DenseSet<const Object *> Integers, Aliased;
  bool ReadsAmbient = false, InDetachedCode = false, TracksTangents = false;
  const Object *Visible = nullptr;
};

} // namespace adpass
