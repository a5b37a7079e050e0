// The hardware shuffles 32 bits, and half a double has no derivative. So two shuffles that move the
// halves of one value in the same way become one, and what puts its halves together again goes:
//
//   %a = shfl (trunc %x), ...
//   %b = shfl (trunc (lshr %x, 32)), ...     =>     %y = shuffle %x, ...
//   %y = or (zext %a), (shl (zext %b), 32)

#include "Interface.h"
#include "prepare/Device.h"
#include "rules/Moves.h"
#include "support/Operations.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

static std::optional<runtime::Shuffle> modeOf(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
  if (!Name.consume_front("llvm.nvvm.shfl.sync.") || I.getType()->isStructTy())
    return std::nullopt;
  return StringSwitch<runtime::Shuffle>(Name.split('.').first)
      .Case("idx", runtime::Shuffle::Index)
      .Case("up", runtime::Shuffle::Up)
      .Case("down", runtime::Shuffle::Down)
      .Default(runtime::Shuffle::Butterfly);
}

/// The first 64-bit value that the word at \p Offset of \p V was a half of, and which half.
static std::pair<Value *, uint64_t> wholeOf(Value *V, uint64_t Offset, const DataLayout &DL) {
  std::pair<Value *, uint64_t> Whole;
  while (V) {
    if (sizeOf(V->getType(), DL) == 8 &&
        CastInst::isBitCastable(V->getType(), Type::getInt64Ty(V->getContext())))
      Whole = {V, Offset};
    auto *I = dyn_cast<Instruction>(std::exchange(V, nullptr));
    if (!I || isa<PHINode, SelectInst, CallBase>(I))
      break;
    for (const Move &M : movesOf(*I).value_or(SmallVector<Move, 2>()))
      if (!V && M.ToOffset <= Offset && Offset + 4 <= M.ToOffset + M.Size) {
        V = M.From;
        Offset += M.FromOffset - M.ToOffset;
      }
  }
  return Whole;
}

static void merge(Instruction &First, Instruction &Second, Value *Whole, bool FirstIsHigh) {
  IRBuilder<> B(&First);
  Value *Bits = B.CreateBitCast(createShuffleLike(B, First, Whole), B.getInt64Ty());
  for (Instruction *Half : {&First, &Second}) {
    Value *Word = (Half == &First) == FirstIsHigh ? B.CreateLShr(Bits, 32) : Bits;
    Half->replaceAllUsesWith(B.CreateBitCast(B.CreateTrunc(Word, B.getInt32Ty()), Half->getType()));
  }
  First.eraseFromParent();
  Second.eraseFromParent();
}

/// Replaces \p I if it only puts together the halves of a shuffled value.
static void foldHalves(Instruction &I) {
  if (sizeOf(I.getType(), I.getDataLayout()) != 8 || !I.getNumOperands() ||
      isa<CastInst, CallBase>(I))
    return;
  const auto [Low, High] =
      std::pair(wholeOf(&I, 0, I.getDataLayout()), wholeOf(&I, 4, I.getDataLayout()));
  if (Low.first && Low.first == High.first && !Low.second && High.second == 4 &&
      isOperation(*Low.first, "shuffle") && !I.getType()->isAggregateType())
    I.replaceAllUsesWith(IRBuilder<>(&I).CreateBitCast(Low.first, I.getType()));
}

void raiseShuffles(Function &F) {
  const DataLayout &DL = F.getDataLayout();
  bool Any = false;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F)) {
    // The shuffles that still lack their other half, by whole, half, mask, lane, clamp and mode.
    DenseMap<std::tuple<Value *, uint64_t, Value *, Value *, Value *, Value *>, Instruction *> Odd;
    for (Instruction &I : make_early_inc_range(*BB)) {
      const std::optional<runtime::Shuffle> Mode = modeOf(I);
      if (!Mode) {
        if (Any)
          foldHalves(I);
        continue;
      }
      Any = true;
      IRBuilder<> B(&I);
      Value *Mask = I.getOperand(0), *Word = I.getOperand(1), *Lane = I.getOperand(2);
      Value *Clamp = I.getOperand(3), *Way = B.getInt32(to_underlying(*Mode));
      Instruction *Shuffle = createShuffle(B, "shuffle", {Word, Mask, Lane, Clamp, Way});
      I.replaceAllUsesWith(Shuffle);
      I.eraseFromParent();
      const auto [Whole, Half] = wholeOf(Word, 0, DL);
      if (!Whole || Half % 4)
        continue;
      if (Instruction *Other =
              std::exchange(Odd[{Whole, 4 - Half, Mask, Lane, Clamp, Way}], nullptr))
        merge(*Other, *Shuffle, Whole, !Half);
      else
        Odd[{Whole, Half, Mask, Lane, Clamp, Way}] = Shuffle;
    }
  }
  if (Any)
    runPasses(F, "early-cse,adce");
}

} // namespace adpass
