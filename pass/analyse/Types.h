// What the bytes of each transfer hold.
//
// A typed load says for itself. A memcpy or an integer load doesn't, so evidence is gathered for
// each object, from its declared type and from the accesses to it, and is then passed along the
// transfers in both directions until nothing more is learnt.
#pragma once

#include "analyse/Layout.h"

namespace adpass {

class Types {
public:
  Types(const Program &P, const PointsTo &Pointers);

  const Layout &of(const Transfer &T) const { return Layouts[&T - Pointers.transfers().data()]; }
  /// The floats and pointers within the SSA value \p V.
  SmallVector<Leaf, 2> scalarsOf(const Value &V) const;

  bool hasUnion(const Object &Obj) const { return Known[Obj.Id].HasUnion; }
  bool mayHoldFloats(const Object &Obj) const;
  /// Whether an access of \p Ty through \p Pointer takes 16-bit numbers for a wider one.
  bool misreadsHalves(const Value &Pointer, Type *Ty) const;
  /// Whether the float or pointer \p At, from \p Pointer, may be in memory of the request's own
  /// that holds another such type at some other time.
  bool isReused(const Value &Pointer, const Leaf &At) const;
  /// Whether, on the host, \p At certainly starts a word that may hold a pointer at other times.
  bool takesPlaceOfPointer(const Value &Pointer, const Leaf &At) const;
  /// Whether some of the \p Size bytes at \p Pointer are used as more than one such type.
  bool hasConflict(const Value &Pointer, uint64_t Size) const;
  /// Whether some copy must tell floats from doubles at run time. See runtime/host/Mixed.cpp.
  bool tagsFloats() const { return TagsFloats; }
  /// Where the type of \p Obj says that it has integers.
  SmallVector<Fact> declaredIntegers(const Object &Obj) const;
  /// Where it says that there may be: in a union with a tag beside it, or in a struct of words.
  ArrayRef<Offsets> presumedIntegers(const Object &Obj) const { return Known[Obj.Id].Presumed; }
  /// Whether \p Pointer certainly leads to a float.
  bool leadsToFloat(const Value &Pointer) const;
  /// Whether it may lead to a pointer.
  bool leadsToPointer(const Value &Pointer) const;

private:
  /// A union, or an array that is a member of a struct with other types in it.
  struct Member {
    Offsets At;
    uint64_t Extent;
    Type *Element;
    bool Leads; ///< It starts where its struct does.
  };
  struct Evidence {
    SmallVector<Fact, 1> Facts;
    SmallVector<Member, 0> Arrays;
    /// Declared so. Halves are often moved as a `float4`, which is then no evidence.
    bool OnlyHalves = false;
    bool HasUnion = false;         ///< So facts that disagree may all be true.
    SmallVector<Member, 0> Unions; ///< Those whose places are known.
    SmallVector<Offsets, 0> Presumed;

    bool isInUnion(Offsets At) const {
      return any_of(Unions, [&](const Member &M) {
        return static_cast<uint64_t>((At - M.At).first()) < M.Extent;
      });
    }
  };

  void declare(Evidence &E, Offsets At, Type *Ty, bool InMixed, bool Leads);
  void gather(const Program &P);
  void observe(const Place &P, Type *Ty, bool Declared);
  bool add(Evidence &E, const Fact &F, uint64_t Enough = ~uint64_t{0});
  const Member *enclosingArray(const Place &P, const Transfer *T) const;
  SmallVector<Fact> view(const Place &P, const Transfer *T) const;
  Layout resolve(const Transfer &T, bool Confine) const;
  void propagate();

  const PointsTo &Pointers;
  const DataLayout &DL;
  const bool OnHost;
  std::vector<Evidence> Known;
  std::vector<Layout> Layouts;
  bool TagsFloats = false;
};

/// Keeps what is known of the bytes of \p Copy for an outer request, which has less to go by.
void rememberLayout(Instruction &Copy, const Layout &L);

/// Whether the integer that \p I loads or stores is certainly meant as one.
bool accessesInteger(const Instruction &I);

} // namespace adpass
