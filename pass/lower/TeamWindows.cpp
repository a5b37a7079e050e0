// A loop that adds along a row of shared shadows adds to a window on the row instead. A window
// stays open while its nest of loops comes back to the same row.
//
//   for i:                          for i:  sums = open(window, dw, n)
//     for j: atomic dw[j] += a  =>    for j: sums[j] += a
//                                   close(window)

#include "Interface.h"
#include "lower/TeamSums.h"
#include "support/Operations.h"
#include "tune/Tune.h"
#include "llvm/ADT/MapVector.h"

namespace adpass {

static constexpr int64_t MaxWindows = 16;
/// The most bytes from one trip's address to the next, and between the addresses of one trip.
static constexpr int64_t MaxStep = 64, MaxGap = 256;

namespace {
/// Accesses of one loop that move through a row of numbers together.
struct Row {
  const Loop *L;
  const Loop *Nest;
  const SCEV *Address;
  int64_t Step;
  SmallVector<Instruction *> Accesses;
  int64_t Lowest = 0, Highest = 0; ///< Of their addresses, from Address.
  Value *Start = nullptr, *Bytes = nullptr, *Window = nullptr;
  SmallVector<Value *> Offsets = {}; ///< Of each access, from Start.

  Type *type() const { return Accesses.front()->getType(); }
  StringRef suffix() const { return type()->isFloatTy() ? "_float" : "_double"; }
};
} // namespace

/// Puts \p Access into one of \p Rows, if it can.
static bool place(Tuner &T, Instruction &Access, const Loop &L, SmallVectorImpl<Row> &Rows) {
  Type *Ty = Access.getType();
  const SCEV *Address = T.exact(Access.getOperand(0));
  const auto *Stride = dyn_cast_or_null<SCEVConstant>(T.strideOf(Address, L));
  if (!Stride || !(Ty->isFloatTy() || Ty->isDoubleTy()))
    return false;
  const int64_t Step = Stride->getAPInt().getSExtValue(), Size = Ty->getScalarSizeInBits() / 8;
  if (std::abs(Step) > MaxStep || Step % Size)
    return false;
  for (Row &R : Rows)
    if (const auto Gap = T.SE.computeConstantDifference(Address, R.Address);
        R.L == &L && R.type() == Ty && Gap && Gap->abs().ule(MaxGap) && !Gap->srem(Size)) {
      R.Lowest = std::min(R.Lowest, Gap->getSExtValue());
      R.Highest = std::max(R.Highest, Gap->getSExtValue());
      R.Accesses.push_back(&Access);
      return true;
    }
  const Loop *Nest = &L;
  while (canPutOff(Nest->getParentLoop()))
    Nest = Nest->getParentLoop();
  if (count_if(Rows, [&](const Row &R) { return R.Nest == Nest; }) == MaxWindows)
    return false;
  Rows.push_back({&L, Nest, Address, Step, {&Access}});
  return true;
}

static void measure(Tuner &T, Row &R) {
  ScalarEvolution &SE = T.SE;
  const SCEV *Trips = T.tripsOf(*R.L);
  auto Number = [&](int64_t N) { return SE.getConstant(Trips->getType(), N, true); };
  const SCEV *Last = SE.getMinusSCEV(Trips, Number(1));
  const SCEV *First =
      SE.getAddExpr(T.at(R.Address, *R.L, R.Step < 0 ? Last : Number(0)), Number(R.Lowest));
  const int64_t OneTrip = R.Highest - R.Lowest + R.type()->getScalarSizeInBits() / 8;
  R.Start = T.expand(First, *R.L);
  R.Bytes =
      T.expand(SE.getAddExpr(SE.getMulExpr(Last, Number(std::abs(R.Step))), Number(OneTrip)), *R.L);
  for (Instruction *Access : R.Accesses)
    R.Offsets.push_back(T.expand(SE.getMinusSCEV(T.exact(Access->getOperand(0)), First), *Access));
}

static void open(Row &R, SmallVectorImpl<CallInst *> &Flushes) {
  IRBuilder<> B(R.Nest->getLoopPreheader(), R.Nest->getLoopPreheader()->getFirstInsertionPt());
  auto Words = [&](size_t Bytes) { return ArrayType::get(B.getInt64Ty(), Bytes / 8); };
  R.Window = createLocal(B, Words(runtime::WindowBytes), "window");
  B.CreateStore(Constant::getNullValue(Words(runtime::WindowBytes)), R.Window);
  B.SetInsertPoint(R.L->getLoopPreheader()->getTerminator());
  Value *Room = createLocal(B, Words(runtime::WindowRoom), "sums");
  CallInst *Sums = callRuntime(B, "window_open" + R.suffix(),
                               {B.getInt32(0), R.Window, R.Start, R.Bytes, Room}, B.getPtrTy());
  for (auto [Addition, Offset] : zip(R.Accesses, R.Offsets)) {
    B.SetInsertPoint(Addition);
    Addition->setOperand(0, B.CreateInBoundsPtrAdd(Sums, Offset));
    cast<AtomicRMWInst>(Addition)->setAlignment(Align(R.type()->getScalarSizeInBits() / 8));
  }
  serveTakes(B, *R.Nest, R.type(), [&](Value *Taken) {
    return callRuntime(B, "window_take" + R.suffix(), {R.Window, Taken}, R.type());
  });
  B.SetInsertPoint(R.Nest->getUniqueExitBlock()->getFirstInsertionPt());
  Flushes.append({Sums, callRuntime(B, "window_close" + R.suffix(), {B.getInt32(0), R.Window})});
}

/// Gives \p L a version that looks in no window, for when the rows that it \p Takes lie in none.
static void separate(const Loop &L, ArrayRef<Row> Takes, ArrayRef<Row> Added) {
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  SmallVector<Value *> Misses;
  for (const Row &Take : Takes)
    for (const Row &R : Added)
      if (R.Nest == Take.Nest)
        Misses.push_back(B.CreateIsNotNull(
            callRuntime(B, "window_misses", {R.Window, Take.Start, Take.Bytes}, B.getInt32Ty())));
  if (Misses.empty())
    return;
  keepScalar(versionLoop(L, B.CreateAnd(Misses)));
  for (Instruction *Look :
       allIn(L, [](const Instruction &I) { return isRuntimeCall(I, "window_take"); })) {
    Look->replaceAllUsesWith(ConstantFP::getNegativeZero(Look->getType()));
    Look->eraseFromParent();
  }
}

SmallVector<CallInst *> openWindows(Function &F, ArrayRef<Instruction *> Owned) {
  runPasses(F, "mem2reg,lcssa");
  Tuner T(F);
  SmallVector<Row> Added;
  MapVector<const Loop *, SmallVector<Row>> Taken;
  for (const Loop *L : T.LI.getLoopsInPreorder()) {
    if (!canPutOff(L) || !T.tripsOf(*L))
      continue;
    for (Instruction *Addition : allIn(*L, isAdding))
      if (T.LI.getLoopFor(Addition->getParent()) == L)
        place(T, *Addition, *L, Added);
    if (SmallVector<Row> Rows; L->isInnermost() && all_of(allIn(*L, isTaking), [&](Instruction *I) {
                                 return place(T, *I, *L, Rows);
                               }))
      Taken[L] = Rows;
  }
  for (Row &R : Added)
    measure(T, R);
  for (auto &Rows : make_second_range(Taken))
    for (Row &R : Rows)
      measure(T, R);

  SmallVector<CallInst *> Flushes;
  for (Row &R : Added)
    open(R, Flushes);
  for (const Row &R : Added)
    for (Instruction *Addition : R.Accesses)
      makePlain(*Addition);
  for (Instruction *Take : Owned)
    makePlain(*Take);
  for (const auto &[L, Rows] : Taken)
    separate(*L, Rows, Added);
  return Flushes;
}

} // namespace adpass
