#include "analyse/Integers.h"

#include <numeric>

namespace adpass {

/// An object with more places of one size than this is given a stride instead.
static constexpr unsigned MaxPlaces = 32;

namespace {
struct Integer {
  Offsets At;
  uint64_t Size;
  bool Presumed = false; ///< Only a type speaks for it.
};
using Integers = SmallVector<Integer, 0>;
} // namespace

static bool insertInteger(Integers &Set, Integer New) {
  auto SameSize = make_filter_range(
      Set, [&](const Integer &I) { return I.Size == New.Size && I.Presumed == New.Presumed; });
  if (any_of(SameSize, [&](const Integer &I) { return I.At.contains(New.At); }))
    return false;
  if (range_size(SameSize) >= MaxPlaces)
    for (const Integer &Old : SameSize)
      New.At = New.At + Offsets{0, std::gcd(Old.At.Stride, std::abs(Old.At.Base - New.At.Base))};
  Set.push_back(New);
  return true;
}

/// Zero, and what looks like the bits of a number, could be a float's.
static bool isSmallInteger(const Value *V) {
  const auto *C = dyn_cast<ConstantInt>(V);
  return C && !C->isZero() && C->getValue().isSignedIntN(23);
}

static bool worksOnBits(const User *U) {
  const auto *Op = dyn_cast<BinaryOperator>(U);
  return Op && (Op->isShift() || Op->isBitwiseLogicOp() || any_of(Op->operands(), [](Value *V) {
                  return isa<ConstantInt>(V) && !isSmallInteger(V) &&
                         !cast<Constant>(V)->isNullValue();
                }));
}

/// Whether \p V loads the bits of a float that has just been stored, whatever happens.
static bool readsFloat(const Value &V) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  auto IsChosen = [](const User *U) { return all_of(U->users(), IsaPred<SelectInst>); };
  if (!Load || all_of(Load->users(), [&](const User *U) { return !U->use_empty() && IsChosen(U); }))
    return false;
  for (const Instruction *I = Load; (I = I->getPrevNode());)
    if (I->mayWriteToMemory() && getLoadStorePointerOperand(I) == Load->getPointerOperand())
      return getLoadStoreType(I)->isFloatingPointTy();
  return false;
}

/// Whether \p Obj is a vector register of floats. It may have a mask in its lanes, but never the
/// integer of a union.
static bool hasOnlyFloatLanes(const Object &Obj) {
  Type *Ty = Obj.Kind == Object::Register ? Obj.Origin->getType() : nullptr;
  return Ty && Ty->isFPOrFPVectorTy() && Ty->isVectorTy() && Ty->getPrimitiveSizeInBits() >= 128;
}

/// Whether \p V is made as an integer, and not just passed on.
static bool isBornInteger(Value &V, const PointsTo &Pointers) {
  auto *I = dyn_cast<Instruction>(&V);
  if (!I)
    return isSmallInteger(&V) || (isa<Argument>(V) && cast<Argument>(V).getParent()->use_empty());
  if (isa<LoadInst>(I))
    return accessesInteger(*I);
  const auto Moves = movesOf(*I);
  // A mask for floats is all ones or all zeros.
  if (isa<SExtInst>(I))
    return !I->getOperand(0)->getType()->isIntegerTy(1);
  return Moves ? Moves->empty() : Pointers.transfers(*I).empty();
}

DenseSet<const Object *> findIntegers(const PointsTo &Pointers, const Types &Contents,
                                      function_ref<bool(const Object &)> IsSuspect) {
  std::vector<Integers> Found(Pointers.objects().size());
  std::vector<SmallVector<const Transfer *, 1>> Readers(Found.size());
  for (const Transfer &T : Pointers.transfers())
    for (const Place &From : Pointers.places(T.From))
      Readers[From.Obj->Id].push_back(&T);
  SetVector<unsigned> Pending;
  auto Add = [&](const Object &Obj, Integer New) {
    if (!hasOnlyFloatLanes(Obj) && insertInteger(Found[Obj.Id], New))
      Pending.insert(Obj.Id);
  };
  for (const Object &Obj : Pointers.objects()) {
    for (const Fact &F : Contents.declaredIntegers(Obj)) {
      const uint64_t Size = divideCeil(F.Ty->getIntegerBitWidth(), 8);
      for (uint64_t I = 0; I < std::min<uint64_t>(F.Count, MaxPlaces + 1); ++I)
        Add(Obj, {F.At + Offsets{static_cast<int64_t>(I * Size), 0}, Size});
    }
    for (const Offsets At : Contents.presumedIntegers(Obj))
      for (const uint64_t Size : {1, 2, 4, 8})
        Add(Obj, {At, Size, true});
    Value *V = Obj.Kind == Object::Register ? Obj.Origin : nullptr;
    if (V && V->getType()->isIntegerTy() &&
        ((!IsSuspect(Obj) && isBornInteger(*V, Pointers)) ||
         (isa<PHINode, SelectInst>(V) && any_of(cast<User>(V)->operands(), isSmallInteger))))
      Add(Obj, {{}, divideCeil(V->getType()->getIntegerBitWidth(), 8)});
  }

  while (!Pending.empty()) {
    const unsigned Id = Pending.pop_back_val();
    for (const Transfer *T : Readers[Id])
      for (const Place &From : Pointers.places(T->From))
        for (const Integer &I : From.Obj->Id == Id ? Integers(Found[Id]) : Integers()) {
          Offsets At = I.At - From.At;
          // A loop over bytes is a copy, whatever else it meets.
          if (At.Stride && At.Stride < 4 && T->Size < 4 && !T->To.InMemory &&
              !(isa<LoadInst>(T->At) && accessesInteger(*T->At)))
            continue;
          At = {At.first(), At.Stride < T->Size ? At.Stride : 0};
          if (At.Base < 0 || (At.Base + I.Size > T->Size && T->From.InMemory) ||
              static_cast<uint64_t>(At.Base) >= T->Size)
            continue;
          for (const Place &To : Pointers.places(T->To))
            Add(*To.Obj, {To.At + At, std::min(I.Size, T->Size), I.Presumed});
        }
  }

  DenseSet<const Object *> Values;
  for (const Object &Obj : Pointers.objects())
    if (Obj.Kind == Object::Register &&
        any_of(Found[Obj.Id],
               [&](const Integer &I) {
                 return !I.Presumed || none_of(Obj.Origin->users(), worksOnBits);
               }) &&
        !readsFloat(*Obj.Origin))
      Values.insert(&Obj);
  return Values;
}

} // namespace adpass
