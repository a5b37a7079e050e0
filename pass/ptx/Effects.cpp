// The statements that involve memory or other threads.

#include "ptx/Translator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

namespace adpass::ptx {

/// The pointer in \p Operand, or null if \p S is not a plain access to global or generic memory.
Value *Translator::addressOf(const Statement &S, StringRef Operand) {
  const bool IsAtomic = S.Op.Name == "atom" || S.Op.Name == "red";
  auto IsKnown = [&](StringRef Modifier) {
    if (is_contained({"relaxed", "cta", "gpu", "sys"}, Modifier))
      return IsAtomic || !For.IsGpu;
    if (is_contained({"acquire", "release", "acq_rel", "mmio"}, Modifier))
      return !For.IsGpu;
    return Modifier.starts_with("L1::") || Modifier.starts_with("L2::") ||
           is_contained({"global", "weak", "volatile", "nc", "ca", "cg", "cs", "lu", "cv", "wb",
                         "wt", "v2", "v4", "add", "cas", "noftz"},
                        Modifier);
  };
  if (!all_of(S.Op.Modifiers, IsKnown))
    return nullptr;
  auto [Base, Offset] = Operand.trim("[]").split('+');
  Value *Address = read(Base, B.getPtrTy());
  if (!Offset.empty())
    Address = B.CreatePtrAdd(Address, read(Offset, B.getInt64Ty()));
  if (!S.Op.has("global"))
    return Address;
  return B.CreateAddrSpaceCast(Address, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
}

bool Translator::loadOrStore(const Statement &S) {
  const bool Loads = S.Op.Name == "ld";
  const NumberType Number = S.Types.front();
  Value *Address = S.Operands.size() == 2 ? addressOf(S, S.Operands[Loads ? 1 : 0]) : nullptr;
  if (!Address || Number.IsPair)
    return false;
  const SmallVector<StringRef> Data = elementsOf(S.Operands[Loads ? 0 : 1]);
  Type *Ty = Data.size() > 1 ? FixedVectorType::get(Number.Ty, Data.size()) : Number.Ty;
  // Only a volatile access is sure to get past the L1 cache, and to be repeated in a loop.
  const bool IsVolatile = S.Op.has("volatile") || S.Op.has("cv") || S.Op.has("cg") ||
                          S.Op.has("wt") || (IsVolatileAsm && !S.Op.has("nc"));
  if (!Loads) {
    Value *Stored = PoisonValue::get(Ty);
    for (auto [Index, Name] : enumerate(Data)) {
      Value *Part = read(Name, Number.Ty);
      Stored = Ty->isVectorTy() ? B.CreateInsertElement(Stored, Part, Index) : Part;
    }
    return B.CreateStore(Stored, Address, IsVolatile);
  }
  LoadInst *Load = B.CreateLoad(Ty, Address, IsVolatile);
  if (S.Op.has("nc") && !IsVolatile)
    Load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(B.getContext(), {}));
  for (auto [Index, Name] : enumerate(Data))
    write(Name, Ty->isVectorTy() ? B.CreateExtractElement(Load, Index) : Load, Number.IsSigned);
  return true;
}

/// The addition of a pair or a vector is atomic only for each number in it.
bool Translator::addAtomically(const Statement &S) {
  const bool HasResult = S.Op.Name == "atom";
  const NumberType Number = S.Types.front();
  if (!S.Op.has("add") || S.Operands.size() != (HasResult ? 3 : 2))
    return false;
  Value *Base = addressOf(S, S.Operands[HasResult ? 1 : 0]);
  const SmallVector<StringRef> Results = elementsOf(S.Operands.front());
  const SmallVector<StringRef> Values = elementsOf(S.Operands.back());
  if (!Base || (HasResult && Results.size() != Values.size()))
    return false;
  const StringRef Scope = S.Op.has("sys") ? "" : S.Op.has("cta") ? "block" : "device";
  unsigned Position = 0;
  for (auto [Index, Name] : enumerate(Values)) {
    const auto Old = map_to_vector(readLanes(Name, Number), [&](Value *Lane) -> Value * {
      return B.CreateAtomicRMW(Number.Ty->isIntegerTy() ? AtomicRMWInst::Add : AtomicRMWInst::FAdd,
                               B.CreateConstGEP1_32(Number.Ty, Base, Position++), Lane,
                               MaybeAlign(), AtomicOrdering::Monotonic,
                               B.getContext().getOrInsertSyncScopeID(Scope));
    });
    if (HasResult)
      write(Results[Index], pack(Old), Number.IsSigned);
  }
  return true;
}

/// atom.cas result, [address], expected, new. On a GPU, one of 16 bits has no equal in IR.
bool Translator::compareAndSwap(const Statement &S) {
  Value *Address = S.Operands.size() == 4 && !For.IsGpu ? addressOf(S, S.Operands[1]) : nullptr;
  Type *Ty = S.Types.front().Ty;
  if (!Address || !Ty->isIntegerTy())
    return false;
  Value *Expected = read(S.Operands[2], Ty), *New = read(S.Operands[3], Ty);
  Value *Swap = B.CreateAtomicCmpXchg(Address, Expected, New, MaybeAlign(),
                                      AtomicOrdering::Monotonic, AtomicOrdering::Monotonic);
  write(S.Operands[0], B.CreateExtractValue(Swap, 0));
  return true;
}

/// Whether the lane that a shuffle names is in range, as the PTX manual computes it.
static Value *isInRange(IRBuilderBase &B, StringRef Mode, Value *Operand, Value *Control) {
  Value *Lane = B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, ArrayRef<Type *>(), {});
  Value *Segment = B.CreateAnd(B.CreateLShr(Control, 8), 31), *Within = B.CreateXor(Segment, 31);
  Value *First = B.CreateAnd(Lane, Segment);
  Value *Limit = B.CreateOr(First, B.CreateAnd(Control, Within));
  Operand = B.CreateAnd(Operand, 31);
  if (Mode == "up")
    return B.CreateICmpSGE(B.CreateSub(Lane, Operand), Limit);
  Value *Source = Mode == "down"   ? B.CreateAdd(Lane, Operand)
                  : Mode == "bfly" ? B.CreateXor(Lane, Operand)
                                   : B.CreateOr(First, B.CreateAnd(Operand, Within));
  return B.CreateICmpSLE(Source, Limit);
}

/// shfl.sync.mode.b32 result|inside, value, lane, clamp, mask
bool Translator::shuffle(const Statement &S) {
  if (S.Operands.size() != 5 || S.Op.Modifiers.size() != 2 || !S.Op.has("sync"))
    return false;
  const StringRef Mode = S.Op.Modifiers[S.Op.Modifiers[0] == "sync" ? 1 : 0];
  const Intrinsic::ID Id = lookupIntrinsicID(("llvm.nvvm.shfl.sync." + Mode + ".i32").str());
  if (!Id)
    return false;
  auto In = [&](unsigned Index) { return read(S.Operands[Index], B.getInt32Ty()); };
  auto [Result, Inside] = S.Operands[0].split('|');
  Value *Args[] = {In(4), In(1), In(2), In(3)};
  write(Result, B.CreateIntrinsic(Id, {}, Args));
  if (!Inside.empty())
    write(Inside, isInRange(B, Mode, Args[2], Args[3]));
  return true;
}

/// The statements that have no type.
bool Translator::synchronise(const Statement &S) {
  const StringRef Name = S.Op.Name;
  if ((Name == "bar" || Name == "barrier") && S.Op.has("sync") && !S.Operands.empty() &&
      S.Operands.size() <= (S.Op.has("warp") ? 1 : 2) &&
      S.Op.hasOnly({"sync", "warp", "cta", "aligned"})) {
    const bool IsAligned = Name == "bar" || S.Op.has("aligned");
    return B.CreateIntrinsic(
        S.Op.has("warp") ? Intrinsic::ID(Intrinsic::nvvm_bar_warp_sync)
                         : BlockBarriers[IsAligned][S.Operands.size() - 1],
        {}, map_to_vector(S.Operands, [&](StringRef In) { return read(In, B.getInt32Ty()); }));
  }
  if (For.IsGpu)
    return false;
  if (Name == "prefetch")
    return true;
  if (Name == "membar" || Name == "fence")
    return B.CreateIntrinsic(Intrinsic::nvvm_membar_sys, ArrayRef<Type *>(), {});
  if (Name == "trap" || Name == "brkpt")
    return B.CreateIntrinsic(Intrinsic::trap, ArrayRef<Type *>(), {});
  return Name == "exit" && B.CreateIntrinsic(Intrinsic::nvvm_exit, ArrayRef<Type *>(), {});
}

} // namespace adpass::ptx
