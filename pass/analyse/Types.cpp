#include "analyse/Types.h"

#include "analyse/Launches.h"
#include "prepare/Unions.h"
#include "rules/Library.h"
#include "support/Halves.h"
#include "support/Operations.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include <numeric>

namespace adpass {

/// An array of more structs than this, within a struct, is not spelled out member by member.
static constexpr uint64_t MaxSpelledOut = 1024;
/// A transfer that has taught this many times is shifting a pattern along a cycle of copies.
static constexpr unsigned MaxLessons = 32;

static void collectScalars(Type *Ty, SmallPtrSetImpl<Type *> &Scalars) {
  Ty = unwrapHalf(Ty);
  if (Ty->subtypes().empty())
    Scalars.insert(Ty);
  for (Type *Part : Ty->subtypes())
    collectScalars(Part, Scalars);
}

/// The innermost element of a nest of arrays and vectors.
static Type *elementOf(Type *Ty) {
  while (Ty->isArrayTy() || Ty->isVectorTy())
    Ty = Ty->getContainedType(0);
  return unwrapHalf(Ty);
}

static bool isMadeOfHalves(Type *Ty) {
  SmallPtrSet<Type *, 4> Scalars;
  collectScalars(Ty, Scalars);
  return all_of(Scalars, [](Type *Scalar) { return Scalar->is16bitFPTy(); });
}

static bool isArrayOfNumbers(Type *Ty) { return Ty->isArrayTy() && !elementOf(Ty)->isIntegerTy(8); }

static Offsets exactly(uint64_t Offset) { return {static_cast<int64_t>(Offset), 0}; }

/// Adds \p F unless a fact of rank \p Enough already says as much.
bool Types::add(Evidence &E, const Fact &F, uint64_t Enough) {
  const int64_t Size = sizeOf(F.Ty, DL);
  for (const Fact &Old : E.Facts) {
    if (Old.Ty != F.Ty || (Old.At.Stride ? F.At.Stride % Old.At.Stride : F.At.Stride))
      continue;
    const int64_t Start = Offsets{F.At.Base - Old.At.Base, Old.At.Stride}.first();
    const bool Dense = Old.At.Stride == Old.Count * Size;
    if (Start >= 0 && Start % Size == 0 && (Dense || Start / Size + F.Count <= Old.Count) &&
        (Old.Rank >= std::min(F.Rank, Enough) || E.Facts.size() == 1))
      return false;
  }
  E.Facts.push_back(F);
  return true;
}

/// Records that a \p Ty lies at \p At.
void Types::declare(Evidence &E, Offsets At, Type *Ty, bool InMixed, bool Leads) {
  Type *Element = elementOf(Ty);
  const uint64_t Extent = DL.getTypeAllocSize(Ty), Step = DL.getTypeAllocSize(Element);
  if (isUnion(Element)) {
    E.HasUnion = true;
    E.Unions.push_back({At, Extent, Element, Leads});
  }
  if (!Extent || isUnion(Element))
    return;
  const uint64_t Count = Extent / Step;
  if (InMixed && Count > 1)
    E.Arrays.push_back({At, Extent, Element, Leads});
  auto *Struct = dyn_cast<StructType>(Element);
  if (!Struct) {
    // Only a struct's word is taken for its integers. A bare array of them is often raw storage.
    add(E, {At, Count, Element, Element->isIntegerTy() && !InMixed ? 0 : rankOf(At)});
  } else if (Count > MaxSpelledOut) {
    declare(E, At + Offsets{0, Step}, Element, InMixed, Leads);
  } else {
    SmallPtrSet<Type *, 4> Scalars;
    collectScalars(Struct, Scalars);
    const ArrayRef<TypeSize> Members = DL.getStructLayout(Struct)->getMemberOffsets();
    for (uint64_t Start = 0; Start < Extent; Start += Step)
      for (auto [I, Ty] : enumerate(Struct->elements())) {
        // A nameless struct of scalars may be the ABI's, whose integers stand for anything.
        if (Struct->isLiteral() && Ty->isIntegerTy() &&
            none_of(Struct->elements(), isArrayOfNumbers))
          continue;
        if ((isUnion(elementOf(Ty)) || (Ty->isIntegerTy(64) && Struct->hasName())) &&
            (InMixed || Members.size() > 1))
          E.Presumed.push_back(
              At + exactly(Start + Members[I]) +
              Offsets{0, Ty->isArrayTy() ? DL.getTypeAllocSize(elementOf(Ty)) : uint64_t{0}});
        declare(E, At + exactly(Start + Members[I]), Ty, InMixed || Scalars.size() > 1,
                Leads && !Start && Members[I].isZero());
        const uint64_t End = Members[I] + DL.getTypeAllocSize(Ty);
        if (const uint64_t Padding = (I + 1 < Members.size() ? Members[I + 1] : Step) - End)
          add(E, {At + exactly(Start + End), Padding, Type::getInt8Ty(Ty->getContext()), 0});
      }
  }
}

/// The member array that a pointer or a copy is confined to, as C requires of one that starts in it
/// and moves by its elements. Without this, `s.a[i]` would seem to reach all of `s`.
const Types::Member *Types::enclosingArray(const Place &P, const Transfer *T) const {
  const Member *Best = nullptr;
  for (const Member &M : Known[P.Obj->Id].Arrays) {
    const int64_t Start = Offsets{P.At.Base - M.At.Base, M.At.Stride}.first();
    const uint64_t Step = DL.getTypeAllocSize(M.Element);
    const bool Indexed = P.At.Stride && P.At.Stride < M.Extent && P.At.Stride % Step == 0;
    const bool Partial = T && T->Size == Transfer::Unbounded && T->SizeFactor < M.Extent &&
                         !(M.Leads && !Start && M.At.Stride && T->SizeFactor < Step);
    if (Start >= 0 && static_cast<uint64_t>(Start) < M.Extent && (Indexed || Partial) &&
        (!Best || M.Extent < Best->Extent))
      Best = &M;
  }
  return Best;
}

void Types::observe(const Place &P, Type *Ty, bool Declared) {
  Evidence &E = Known[P.Obj->Id];
  if (E.OnlyHalves && !isMadeOfHalves(Ty))
    return;
  if (const Member *M = enclosingArray(P, nullptr)) {
    if (!M->Element->isIntegerTy() || Ty->isIntegerTy())
      return;
    // The array is storage for something else.
    erase_if(E.Facts, [&](const Fact &F) { return F.Ty == M->Element && M->At.contains(F.At); });
    E.Arrays.erase(M);
  }
  if (Declared)
    declare(E, P.At, Ty, false, true);
  else
    add(E, {P.At, 1, Ty, Ty->isIntegerTy() ? 0 : rankOf(P.At)});
}

static bool isUsedAsInteger(const Instruction &I) {
  return isa<LoadInst>(I) && I.getType()->isIntegerTy() && any_of(I.users(), [](const User *U) {
           return isa<ICmpInst, GetElementPtrInst, SExtInst, SIToFPInst, UIToFPInst, AddOperator,
                      SubOperator, MulOperator>(U);
         });
}

bool accessesInteger(const Instruction &I) {
  if (hasIntegerTag(I))
    return true;
  const auto *GEP = dyn_cast<GEPOperator>(getLoadStorePointerOperand(&I));
  if (GEP && GEP->getResultElementType() == getLoadStoreType(&I) &&
      !getLoadStoreType(&I)->isIntegerTy(8))
    return true;
  return isUsedAsInteger(I);
}

/// The members of the struct that \p I copies, where its alias information lists them.
static SmallVector<Leaf> copiedMembers(const Instruction &I) {
  SmallVector<Leaf> Members;
  LLVMContext &Ctx = I.getContext();
  const MDNode *List = I.getMetadata(LLVMContext::MD_tbaa_struct);
  for (unsigned At = 0; List && At + 2 < List->getNumOperands(); At += 3) {
    auto Number = [&](unsigned N) {
      return mdconst::extract<ConstantInt>(List->getOperand(At + N))->getZExtValue();
    };
    const StringRef Name = taggedType(dyn_cast<MDNode>(List->getOperand(At + 2)));
    if (Name == "double" || Name == "float")
      Members.push_back(
          {Number(0), Name == "float" ? Type::getFloatTy(Ctx) : Type::getDoubleTy(Ctx)});
    else if (Name == "any pointer" || Name.starts_with("p1 ") || Name.starts_with("p2 "))
      Members.push_back({Number(0), PointerType::get(Ctx, 0)});
    else if (Name == "int" || Name == "long")
      Members.push_back({Number(0), IntegerType::get(Ctx, 8 * Number(1))});
  }
  return Members;
}

void Types::gather(const Program &P) {
  struct Observation {
    Place At;
    Type *Ty;
    bool Declared;
  };
  std::vector<Observation> Seen;
  auto Declare = [&](const Place &At, Type *Ty, bool Repeats) {
    Type *Element = elementOf(Ty);
    const Offsets Each{0, Repeats || Element != unwrapHalf(Ty) ? DL.getTypeAllocSize(Element)
                                                               : uint64_t{0}};
    Seen.push_back({{At.Obj, At.At + Each}, Element, true});
  };
  auto DeclareWhole = [&](const Place &At, Type *Ty, bool Repeats) {
    Known[At.Obj->Id].OnlyHalves |= isMadeOfHalves(Ty);
    Declare(At, Ty, Repeats);
  };
  for (auto [Arg, Param] : zip(P.Root.F->args(), P.Root.Params))
    for (const Place &At : Pointers.targets(&Arg))
      // The caller's word for a scalar holds for an array of them. Its char arrays may be storage.
      if (Type *Ty = Param.Private ? Param.Private : Param.Pointee)
        if (!Ty->isArrayTy() || !elementOf(Ty)->isIntegerTy(8))
          DeclareWhole(At, Ty, !Param.Private && !Ty->isStructTy());
  for (const Object &Obj : Pointers.objects()) {
    const Place Start{const_cast<Object *>(&Obj), {}};
    if (Obj.Kind == Object::Register) {
      for (const Leaf &L : leaves(registerType(*Obj.Origin), DL))
        if (!L.Ty->isIntegerTy())
          Known[Obj.Id].Facts.push_back({exactly(L.Offset), 1, L.Ty, rankOf({})});
    } else if (auto *Local = dyn_cast_or_null<AllocaInst>(Obj.Origin)) {
      DeclareWhole(Start, Local->getAllocatedType(), Local->isArrayAllocation());
    } else if (auto *G = dyn_cast_or_null<GlobalVariable>(Obj.Origin)) {
      // Dynamic shared memory is carved up with no regard for the type that it is declared with.
      if (G->getValueType()->isSized() && !isDynamicShared(*G))
        G->isDeclaration() ? Declare(Start, G->getValueType(), false)
                           : DeclareWhole(Start, G->getValueType(), false);
    } else if (Obj.Kind == Object::Heap && isRuntimeCall(*Obj.Origin, "variable_open")) {
      if (auto *Named = dyn_cast<GlobalVariable>(cast<CallBase>(Obj.Origin)->getArgOperand(2)))
        Declare(Start, Named->getValueType(), false);
    }
  }
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      if (auto *GEP = dyn_cast<GetElementPtrInst>(&I)) {
        Type *Ty = GEP->getSourceElementType();
        if (elementOf(Ty)->isFloatingPointTy() && !GEP->hasAllConstantIndices())
          for (const Place &At : Pointers.targets(GEP))
            Seen.push_back({At, elementOf(Ty), false});
        // A `__half` is loaded as an integer, so only this tells its type.
        if (!elementOf(Ty)->isStructTy() && !elementOf(Ty)->is16bitFPTy())
          continue;
        // `p[i].x` declares every element of p; `p->x` and `p[2].x` declare one.
        const auto *Index = GEP->hasIndices() ? dyn_cast<ConstantInt>(GEP->getOperand(1)) : nullptr;
        const int64_t Size = DL.getTypeAllocSize(Ty);
        const Offsets By =
            Index ? Offsets{Index->getSExtValue() * Size, 0} : Offsets{0, uint64_t(Size)};
        for (const Place &At : Pointers.targets(GEP->getPointerOperand()))
          Declare({At.Obj, At.At + By}, Ty, false);
      } else if (const std::optional<Launch> L = Launch::of(I)) {
        for (const Launch::Operand Pack : {Launch::Pack, Launch::Adjoints})
          for (const Reached &R : reachedBy(*L, L->get(Pack), Pointers))
            if (Type *Ty = R.Direct ? L->pointee(R.Slot) : nullptr)
              Declare(R.At, Ty, true);
      } else if (const LibraryCall *Known = findLibraryCall(I);
                 Known && Known->isMap() && Known->Params.contains(Factor)) {
        auto &Call = cast<CallBase>(I);
        for (const Param Matrix : {Dest, Source, Coefficient})
          for (const Place &At : Pointers.targets(Known->get(Call, Matrix)))
            Declare(At, Known->get(Call, Factor)->getType(), true);
      } else if (auto *Copy = dyn_cast<MemCpyInst>(&I)) {
        for (const Leaf &L : copiedMembers(I))
          for (const Place &At : Pointers.targets(Copy->getRawSource()))
            Seen.push_back({{At.Obj, At.At + exactly(L.Offset)}, L.Ty, false});
      } else if (isa<LoadInst, StoreInst>(I)) {
        for (const Leaf &L : leaves(getLoadStoreType(&I), DL))
          if (!L.Ty->isIntegerTy() || accessesInteger(I))
            for (const Place &At : Pointers.targets(getLoadStorePointerOperand(&I)))
              Seen.push_back({{At.Obj, At.At + exactly(L.Offset)}, L.Ty, false});
      }

  // A struct is declared before the pointers that move within it are looked at.
  stable_sort(Seen, [](const Observation &A, const Observation &B) {
    return std::pair(A.Declared, rankOf(A.At.At)) > std::pair(B.Declared, rankOf(B.At.At));
  });
  DenseSet<std::tuple<Object *, int64_t, uint64_t, Type *>> Done;
  for (const Observation &O : Seen)
    if (Done.insert({O.At.Obj, O.At.At.Base, O.At.At.Stride, O.Ty}).second)
      observe(O.At, O.Ty, O.Declared);
}

/// The facts about the object of \p P, as seen from there.
SmallVector<Fact> Types::view(const Place &P, const Transfer *T) const {
  SmallVector<Fact> Facts;
  Offsets Origin = P.At;
  if (const Member *M = enclosingArray(P, T)) {
    const Offsets Each{M->At.Base, DL.getTypeAllocSize(M->Element)};
    Facts.push_back({{0, 1}, 1, Type::getInt8Ty(M->Element->getContext()), 0});
    for (const Leaf &L : leaves(M->Element, DL))
      Facts.push_back({Each + exactly(L.Offset), 1, L.Ty, 1});
    Origin = {P.At.Base, 0};
  } else {
    append_range(Facts, Known[P.Obj->Id].Facts);
  }
  for (Fact &F : Facts) {
    // In a union, no type outranks another, and an integer may be carrying any of them.
    if (const Evidence &E = Known[P.Obj->Id]; E.HasUnion && OnHost) {
      if (!F.Ty->isIntegerTy() || E.Unions.empty() || E.isInUnion(F.At))
        F.Rank = !F.Ty->isIntegerTy();
    }
    F.At = F.At - Origin;
    F.Rank = std::min(F.Rank, rankOf(Origin));
    // Byte arithmetic has hidden the alignment. An access starts where a scalar does.
    const uint64_t Size = sizeOf(F.Ty, DL);
    if (F.At.Stride && F.At.Stride < Size)
      F.At = {0, Size};
    if (F.At.Stride)
      F.Count = std::min(F.Count, F.At.Stride / Size);
  }
  return Facts;
}

/// Whether the type of the value at \p S says what all its bytes are.
static bool isTyped(const Side &S) {
  return !S.InMemory &&
         (registerType(*S.V)->isFPOrFPVectorTy() || registerType(*S.V)->isPointerTy());
}

/// Whether \p I is atomic arithmetic that means nothing on the bits of a float.
static bool countsAtomically(const Instruction &I) {
  const auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  return Atomic && is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::UIncWrap,
                                 AtomicRMWInst::UDecWrap},
                                Atomic->getOperation());
}

static constexpr StringLiteral Remembered = "adpass.layout";

void rememberLayout(Instruction &Copy, const Layout &L) {
  if (L.Gaps || L.Cuts || L.Conflict || L.Masked)
    return;
  Type *Word = Type::getInt64Ty(Copy.getContext());
  SmallVector<Metadata *> Runs;
  for (const Layout::Run &R : L.Runs)
    Runs.push_back(ConstantAsMetadata::get(
        ConstantStruct::getAnon({ConstantInt::get(Word, R.Offset),
                                 ConstantInt::get(Word, R.Offset < L.Prefix ? 0 : L.Period),
                                 ConstantInt::get(Word, R.Count), PoisonValue::get(R.Ty)})));
  Copy.setMetadata(Remembered, MDNode::get(Copy.getContext(), Runs));
}

static SmallVector<Fact> recallLayout(const MDNode &Runs) {
  SmallVector<Fact> Facts{{{0, 1}, 1, Type::getInt8Ty(Runs.getContext()), 0}};
  for (const MDOperand &Operand : Runs.operands()) {
    const Constant *Run = mdconst::extract<Constant>(Operand);
    auto Number = [&](unsigned N) {
      return cast<ConstantInt>(Run->getAggregateElement(N))->getZExtValue();
    };
    const Offsets At = exactly(Number(0)) + Offsets{0, Number(1)};
    Facts.push_back({At, Number(2), Run->getAggregateElement(3)->getType(), rankOf(At)});
  }
  return Facts;
}

Layout Types::resolve(const Transfer &T, bool Confine) const {
  if (T.FloatsOf || T.PointersOf)
    return Layout::parse(T.FloatsOf ? *T.FloatsOf : *T.PointersOf, T.FloatsOf);
  // The parts of dynamic shared memory can't be told apart, so there a read speaks for itself.
  auto IsDynamic = [](const Place &P) {
    const auto *G = dyn_cast_or_null<GlobalVariable>(P.Obj->Origin);
    return G && isDynamicShared(*G);
  };
  if (countsAtomically(*T.At) ||
      (isUsedAsInteger(*T.At) && all_of(Pointers.places(T.From), IsDynamic)))
    return {};
  SmallVector<SmallVector<Fact>, 2> Views;
  for (const Side *S : {&T.To, &T.From})
    if (!S->InMemory || !(isTyped(T.To) || isTyped(T.From)))
      for (const Place &P : Pointers.places(*S))
        Views.push_back(view(P, Confine ? &T : nullptr));
  Layout L = resolveLayout(Views, T.Size, DL);
  if (const MDNode *Runs = L.Gaps && T.isCopy() ? T.At->getMetadata(Remembered) : nullptr)
    return resolveLayout(recallLayout(*Runs), T.Size, DL);
  // A value that is all of one kind speaks for itself, wherever it goes.
  if (L.Conflict && !T.From.InMemory && T.To.InMemory)
    if (Layout Own = resolveLayout(Views.back(), T.Size, DL); !Own.Gaps)
      return Own;
  return L;
}

void Types::propagate() {
  const ArrayRef<Transfer> All = Pointers.transfers();
  std::vector<SmallVector<unsigned, 2>> Touching(Known.size());
  for (auto [I, T] : enumerate(All))
    for (const Side *S : {&T.To, &T.From})
      if (!isTyped(T.To) && !isTyped(T.From))
        for (const Place &P : Pointers.places(*S))
          Touching[P.Obj->Id].push_back(I);

  std::vector<unsigned> Lessons(All.size());
  std::deque<unsigned> Pending(seq<unsigned>(All.size()).begin(), seq<unsigned>(All.size()).end());
  BitVector Queued(All.size(), true);
  for (; !Pending.empty(); Pending.pop_front()) {
    const unsigned I = Pending.front();
    const Transfer &T = All[I];
    Queued.reset(I);
    // A copy of unknown length may run on past the array that it starts in, if the types allow.
    Layout &L = Layouts[I] = resolve(T, false);
    const bool Confine = L.Conflict && T.Size == Transfer::Unbounded;
    if (Confine)
      L = resolve(T, true);
    const Places Sources = Pointers.places(T.From);
    bool Taught = false;
    for (const Side *S : {&T.To, &T.From})
      for (Place P : isTyped(*S) || L.Dynamic ? Places() : Pointers.places(*S)) {
        if (enclosingArray(P, Confine ? &T : nullptr) || (!S->InMemory && isa<Constant>(S->V)))
          continue;
        if (Lessons[I] > MaxLessons && T.isCopy())
          for (const Place &Source : Sources)
            P.At.Stride = std::gcd(P.At.Stride, std::abs(P.At.Base - Source.At.Base));
        auto PlaceOf = [&](const Layout::Run &R) {
          return P.At + exactly(R.Offset) + Offsets{0, R.Offset < L.Prefix ? 0 : L.Period};
        };
        // A conflict goes where the bytes do, and back to a union, which may hold a member that
        // is only ever named elsewhere.
        SmallVector<Layout::Run, 0> Alternatives;
        copy_if(L.Alternatives, std::back_inserter(Alternatives), [&](const Layout::Run &R) {
          return T.To.V != T.From.V &&
                 (S == &T.To || (OnHost && Known[P.Obj->Id].isInUnion(PlaceOf(R))));
        });
        Known[P.Obj->Id].HasUnion |= !Alternatives.empty();
        for (const Layout::Run &R : concat<const Layout::Run>(L.Runs, Alternatives)) {
          if (!add(Known[P.Obj->Id], {PlaceOf(R), R.Count, R.Ty, rankOf(PlaceOf(R))}, 0))
            continue;
          Taught = true;
          for (const unsigned Other : Touching[P.Obj->Id])
            if (!Queued[Other]) {
              Queued.set(Other);
              Pending.push_back(Other);
            }
        }
      }
    Lessons[I] += Taught;
  }
}

Types::Types(const Program &P, const PointsTo &Pointers)
    : Pointers(Pointers), DL(P.Root.F->getDataLayout()), OnHost(!isDevice(*P.Root.F->getParent())),
      Known(Pointers.objects().size()), Layouts(Pointers.transfers().size()) {
  gather(P);
  propagate();
  TagsFloats = any_of(Layouts, [](const Layout &L) {
    return L.isLeftToRunTime() && L.Kinds & runtime::Floats && L.Kinds & runtime::Doubles;
  });
}

SmallVector<Fact> Types::declaredIntegers(const Object &Obj) const {
  SmallVector<Fact> Found;
  copy_if(Known[Obj.Id].Facts, std::back_inserter(Found),
          [](const Fact &F) { return F.Ty->isIntegerTy() && F.Rank; });
  return Found;
}

bool Types::hasConflict(const Value &Pointer, uint64_t Size) const {
  return any_of(Pointers.targets(&Pointer),
                [&](const Place &P) { return resolveLayout(view(P, nullptr), Size, DL).Conflict; });
}

bool Types::leadsToFloat(const Value &Pointer) const {
  const Places Targets = Pointers.targets(&Pointer);
  return !Targets.empty() && all_of(Targets, [&](const Place &P) {
    const Layout L = resolveLayout(view(P, nullptr), 1, DL);
    return L.Cuts && !L.Conflict && !(hasUnion(*P.Obj) && P.At.Stride) &&
           !(L.Kinds & runtime::OtherKinds) &&
           (!P.At.Stride || none_of(Known[P.Obj->Id].Facts,
                                    [](const Fact &F) { return !F.Ty->isFloatingPointTy(); }));
  });
}

bool Types::leadsToPointer(const Value &Pointer) const {
  return any_of(Pointers.targets(&Pointer), [&](const Place &P) {
    return resolveLayout(view(P, nullptr), DL.getPointerSize(), DL).hasPointers();
  });
}

bool Types::mayHoldFloats(const Object &Obj) const {
  return any_of(Known[Obj.Id].Facts, [](const Fact &F) { return F.Ty->isFloatingPointTy(); });
}

bool Types::misreadsHalves(const Value &Pointer, Type *Ty) const {
  return Ty->isFloatingPointTy() && !Ty->is16bitFPTy() &&
         any_of(Pointers.targets(&Pointer),
                [&](const Place &P) { return Known[P.Obj->Id].OnlyHalves; });
}

bool Types::isReused(const Value &Pointer, const Leaf &At) const {
  auto IsOther = [&](const Fact &F) {
    return At.Ty->isPointerTy() ? F.Ty->isFloatingPointTy()
                                : F.Ty->isPointerTy() || (TagsFloats && F.Ty->isFloatTy());
  };
  auto Overlaps = [&](const Fact &F) {
    const int64_t Start = F.At.first(), Extent = F.Count * sizeOf(F.Ty, DL);
    return IsOther(F) && ((Start < static_cast<int64_t>(sizeOf(At.Ty, DL)) && Start + Extent > 0) ||
                          (F.At.Stride && Start + Extent > static_cast<int64_t>(F.At.Stride)));
  };
  const Places Targets = Pointers.targets(&Pointer);
  return all_of(Targets,
                [&](const Place &P) {
                  return OnHost ? P.Obj->hasOwnShadow() : P.Obj->isLocal() && !P.Obj->Escapes;
                }) &&
         any_of(Targets, [&](const Place &P) {
           return any_of(Known[P.Obj->Id].Facts, IsOther) &&
                  any_of(view({P.Obj, P.At + exactly(At.Offset)}, nullptr), Overlaps);
         });
}

bool Types::takesPlaceOfPointer(const Value &Pointer, const Leaf &At) const {
  return OnHost && all_of(Pointers.targets(&Pointer), [&](const Place &P) {
           return any_of(view({P.Obj, P.At + exactly(At.Offset)}, nullptr),
                         [](const Fact &F) { return F.Ty->isPointerTy() && !F.At.first(); }) &&
                  P.At.Stride % DL.getPointerSize() == 0;
         });
}

SmallVector<Leaf, 2> Types::scalarsOf(const Value &V) const {
  Type *Ty = registerType(V);
  if (Ty->isFloatingPointTy() || Ty->isPointerTy())
    return {{0, Ty}};
  const uint64_t Size = sizeOf(Ty, DL);
  return resolveLayout(view({Pointers.registerOf(&V), {}}, nullptr), Size, DL).scalars(Size, DL);
}

} // namespace adpass
