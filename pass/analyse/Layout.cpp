// Facts are painted byte by byte onto a window, which covers all those with a fixed offset and then
// one period of those that repeat.

#include "analyse/Layout.h"

#include <numeric>

namespace adpass {

static constexpr uint64_t MaxWindow = 1 << 22;

namespace {
struct Byte {
  Type *Ty = nullptr;
  uint64_t Rank = 0;
  uint8_t Index = 0; ///< Within its scalar.
  bool Conflict = false;
  uint8_t Kinds = 0;

  bool isInteger() const { return Ty && Ty->isIntegerTy(); }
};
} // namespace

/// Lays \p New over \p Old. An integer may be carrying anything, so it wins only by rank.
static void merge(Byte &Old, const Byte &New) {
  if (!New.Ty || (Old.Ty && New.Rank < Old.Rank))
    return;
  if (!Old.Ty || New.Rank > Old.Rank || Old.isInteger())
    Old = New;
  else if (!New.isInteger()) {
    Old.Conflict |= New.Conflict || Old.Index != New.Index ||
                    (Old.Ty != New.Ty && !(Old.Ty->isPointerTy() && New.Ty->isPointerTy()));
    Old.Kinds |= New.Kinds;
  }
}

static uint8_t kindOf(const Type &Ty, bool Aligned) {
  using namespace runtime;
  if (Ty.isIntegerTy())
    return 0;
  if (!Aligned)
    return OtherKinds;
  return Ty.isPointerTy()  ? Pointers
         : Ty.isFloatTy()  ? Floats
         : Ty.isDoubleTy() ? Doubles
                           : OtherKinds;
}

static void paint(const Fact &F, MutableArrayRef<Byte> Window, const DataLayout &DL) {
  const int64_t Size = sizeOf(F.Ty, DL), Stride = F.At.Stride, End = Window.size();
  const int64_t Extent = Size * F.Count;
  for (int64_t Start = Stride ? F.At.first() - Stride : F.At.Base; Start < End; Start += Stride) {
    for (int64_t At = std::max<int64_t>(Start, 0); At < std::min(Start + Extent, End); ++At)
      merge(Window[At], {F.Ty, F.Rank, static_cast<uint8_t>((At - Start) % Size), false,
                         kindOf(*F.Ty, Start % Size == 0)});
    if (!Stride)
      break;
  }
}

static void addAlternatives(const Byte &B, uint64_t At, uint64_t End, Layout &L) {
  using namespace runtime;
  const std::array<Type *, 6> Types = runtimeScalars(B.Ty->getContext());
  for (const auto &[Kind, Ty, Size] :
       {std::tuple(Pointers, Types[0], 8), {Floats, Types[1], 4}, {Doubles, Types[2], 8}})
    if (B.Kinds & (Kind | OtherKinds) && At % Size == 0 && At + Size <= End)
      L.Alternatives.push_back({At, 1, Ty});
}

/// Reads runs off a painted window. None of them crosses into the periodic part.
static void collectRuns(ArrayRef<Byte> Window, const DataLayout &DL, Layout &L) {
  for (const Byte &B : Window)
    L.Kinds |= B.Kinds;
  for (uint64_t At = 0; At < Window.size();) {
    const Byte &First = Window[At];
    L.Gaps |= !First.Ty;
    L.Conflict |= First.Conflict;
    if (First.Conflict)
      addAlternatives(First, At, Window.size(), L);
    if (!First.Ty || First.isInteger() || First.Conflict) {
      ++At;
      continue;
    }
    const uint64_t Size = sizeOf(First.Ty, DL);
    uint64_t Intact = 0;
    while (Intact < Size && At + Intact < Window.size() && Window[At + Intact].Ty == First.Ty &&
           Window[At + Intact].Index == Intact && !Window[At + Intact].Conflict)
      ++Intact;
    if (Intact < Size) {
      // A scalar that runs off the window is cut. One with a hole was outranked.
      L.Cuts |=
          First.Ty->isFloatingPointTy() && (First.Index ? At == 0 : At + Intact == Window.size());
      ++At;
      continue;
    }
    Layout::Run *Last = L.Runs.empty() ? nullptr : &L.Runs.back();
    if (Last && Last->Ty == First.Ty && Last->Offset + Last->Count * Size == At && At != L.Prefix)
      ++Last->Count;
    else
      L.Runs.push_back({At, 1, First.Ty});
    At += Size;
  }
}

/// Makes an array of one type look like one, however the evidence for it was cut up.
static void simplifyArray(Layout &L, const DataLayout &DL) {
  if (L.Runs.empty())
    return;
  Type *Ty = L.Runs[0].Ty;
  uint64_t Count = 0;
  for (const Layout::Run &R : L.Runs)
    Count += R.Ty == Ty ? R.Count : 0;
  if (L.Period && Count * sizeOf(Ty, DL) == L.Prefix + L.Period) {
    L.Runs = {{0, 1, Ty}};
    L.Prefix = 0;
    L.Period = sizeOf(Ty, DL);
  }
}

SmallVector<Leaf, 2> Layout::scalars(uint64_t Size, const DataLayout &DL) const {
  SmallVector<Leaf, 2> Found;
  for (const Run &R : Runs) {
    const uint64_t Each = sizeOf(R.Ty, DL);
    for (uint64_t Start = R.Offset; Start < Size; Start += R.Offset < Prefix ? Size : Period)
      for (uint64_t I = 0; I < R.Count && Start + (I + 1) * Each <= Size; ++I)
        Found.push_back({Start + I * Each, R.Ty});
  }
  return Found;
}

bool Layout::isDescribable() const {
  return all_of(Runs, [](const Run &R) { return scalarKind(R.Ty); });
}

Constant *Layout::describe(Module &M) const {
  SmallVector<uint64_t> Words{Prefix, Period, 0};
  for (const Run &R : Runs)
    if (const std::optional<uint64_t> Kind = scalarKind(R.Ty)) {
      Words.append({R.Offset, R.Count, *Kind});
      ++Words[2];
    }
  Constant *Init = ConstantDataArray::get(M.getContext(), Words);
  auto *G = new GlobalVariable(M, Init->getType(), true, GlobalValue::PrivateLinkage, Init,
                               "adpass_layout");
  G->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return G;
}

Layout Layout::parse(const Value &Description, bool Floats) {
  if (!isa<GlobalVariable>(Description)) {
    Layout L{{{0, 1, runtimeScalars(Description.getContext())[Floats ? 2 : 0]}}, {}, 0, 8};
    L.Masked = L.Dynamic = true;
    return L;
  }
  auto Word = [&](unsigned I) {
    const Constant *Words = cast<GlobalVariable>(Description).getInitializer();
    return cast<ConstantInt>(Words->getAggregateElement(I))->getZExtValue();
  };
  Layout L{{}, {}, Word(0), Word(1)};
  L.Masked = true;
  for (unsigned At = 3; At < 3 + 3 * Word(2); At += 3)
    if (Type *Ty = runtimeScalars(Description.getContext())[Word(At + 2)];
        Ty->isFloatingPointTy() == Floats)
      L.Runs.push_back({Word(At), Word(At + 1), Ty});
  return L;
}

Layout resolveLayout(ArrayRef<SmallVector<Fact>> Views, uint64_t Size, const DataLayout &DL) {
  Layout L;
  uint64_t Period = 1;
  for (const SmallVector<Fact> &View : Views)
    for (const Fact &F : View)
      if (F.At.Stride)
        Period = std::min(std::lcm(Period, std::min(F.At.Stride, MaxWindow)), MaxWindow);
      else if (F.At.Base < 0 || static_cast<uint64_t>(F.At.Base) < Size)
        L.Prefix = std::max<int64_t>(L.Prefix, F.At.Base + F.Count * sizeOf(F.Ty, DL));
  L.Prefix = alignTo(L.Prefix, Period);
  L.Period = Period;
  if (Size <= std::max<uint64_t>(L.Prefix + Period, 64)) {
    L.Prefix = Size;
    L.Period = 0;
  }
  if (L.Prefix + L.Period >= MaxWindow) {
    L.Conflict = true;
    L.Kinds = runtime::OtherKinds;
    return L;
  }

  // Ranks settle disputes within a view. Between views, disagreement is a conflict.
  SmallVector<Byte, 16> Window(L.Prefix + L.Period), Own;
  for (const SmallVector<Fact> &View : Views) {
    Own.assign(Window.size(), {});
    for (const Fact &F : View)
      paint(F, Own, DL);
    for (auto [Merged, B] : zip(Window, Own))
      merge(Merged, {B.Ty, 0, B.Index, B.Conflict, B.Kinds});
  }
  // A prefix that only repeats the period says nothing.
  auto Same = [](const Byte &A, const Byte &B) {
    return A.Ty == B.Ty && A.Index == B.Index && A.Conflict == B.Conflict && A.Kinds == B.Kinds;
  };
  for (; L.Period && L.Prefix; L.Prefix -= Period, Window.truncate(L.Prefix + Period))
    if (!std::equal(Window.end() - Period, Window.end(), Window.end() - 2 * Period, Same))
      break;
  collectRuns(Window, DL, L);
  simplifyArray(L, DL);
  return L;
}

} // namespace adpass
