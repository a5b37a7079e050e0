//===- Intrinsics.cpp - Replace NVVM intrinsics and device system calls ---===//
//
// An intrinsic's name is read as an Opcode, and its first word picks the lowering. What involves
// the launch or other threads becomes a call to the runtime; the rest becomes plain instructions.
//
//===----------------------------------------------------------------------===//

#include "Abi.h"
#include "compiler/Arithmetic.h"
#include "compiler/Lowering.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace adpass::emu;

namespace {

/// Lowers one call. Each method gives the call's replacement, or null if it has none. For a call
/// with no result, any value will do.
class CallLowering {
public:
  explicit CallLowering(CallInst &Call) : B(&Call), Ty(Call.getType()), Args(Call.args()) {}

  Value *nvvm(StringRef Name);
  Value *systemCall(StringRef Name);

private:
  Value *specialRegister(StringRef Name);
  Value *warp(const Opcode &Op);
  Value *barrier(const Opcode &Op);
  Value *atomic(const Opcode &Op);
  Value *spaceTest(const Opcode &Op);
  Value *reflect();
  Value *integerOp(const Opcode &Op);
  Value *permuteBytes();
  Value *conversion(const Opcode &Op);

  IRBuilder<> B;
  Type *Ty;
  SmallVector<Value *, 4> Args;
};

} // namespace

Value *CallLowering::specialRegister(StringRef Name) {
  auto Read = [&](Register Which, unsigned Dimension = 0) {
    Value *Number = B.getInt32(static_cast<unsigned>(Which) + Dimension);
    return B.CreateTrunc(callRuntime(B, "adpassEmuRegister", B.getInt64Ty(), Number), Ty);
  };
  auto [Base, Part] = Name.split('.');
  if (Base == "warpsize")
    return B.getInt32(32);
  // There is one multiprocessor, and it reserves no shared memory.
  if (Base == "smid" || Base == "nsmid" || Base.starts_with("envreg"))
    return B.getInt32(Base == "nsmid");
  // Kernels run one at a time, so they can share a number.
  if (Base == "gridid")
    return Constant::getNullValue(Ty);
  if (Base == "lanemask") {
    Value *Own = B.CreateShl(B.getInt32(1), Read(Register::Lane));
    Value *Below = B.CreateSub(Own, B.getInt32(1)), *UpTo = B.CreateOr(Below, Own);
    return StringSwitch<Value *>(Part)
        .Case("eq", Own)
        .Case("lt", Below)
        .Case("le", UpTo)
        .Case("ge", B.CreateNot(Below))
        .Default(B.CreateNot(UpTo));
  }
  auto Which = StringSwitch<std::optional<Register>>(Base)
                   .Case("tid", Register::ThreadIndex)
                   .Case("ntid", Register::BlockSize)
                   .Case("ctaid", Register::BlockIndex)
                   .Case("nctaid", Register::GridSize)
                   .Case("laneid", Register::Lane)
                   .Case("warpid", Register::Warp)
                   .Case("dynamic_smem_size", Register::DynamicSharedBytes)
                   .Cases({"clock", "clock64", "globaltimer"}, Register::Clock)
                   .Default(std::nullopt);
  if (!Which || Part == "w")
    return nullptr;
  return Read(*Which, StringSwitch<unsigned>(Part).Case("y", 1).Case("z", 2).Default(0));
}

static std::optional<WarpOp> warpOpOf(const Opcode &Op) {
  struct Entry {
    StringRef Name, Modifier;
    WarpOp Meaning;
  };
  static const Entry Table[] = {
      {"bar", "warp", WarpOp::Sync},          {"shfl", "idx", WarpOp::ShuffleIndex},
      {"shfl", "up", WarpOp::ShuffleUp},      {"shfl", "down", WarpOp::ShuffleDown},
      {"shfl", "bfly", WarpOp::ShuffleXor},   {"vote", "all", WarpOp::All},
      {"vote", "any", WarpOp::Any},           {"vote", "uni", WarpOp::Uniform},
      {"vote", "ballot", WarpOp::Ballot},     {"match", "any", WarpOp::MatchAny},
      {"match", "all", WarpOp::MatchAll},     {"redux", "add", WarpOp::Add},
      {"redux", "min", WarpOp::Min},          {"redux", "max", WarpOp::Max},
      {"redux", "umin", WarpOp::UnsignedMin}, {"redux", "umax", WarpOp::UnsignedMax},
      {"redux", "and", WarpOp::And},          {"redux", "or", WarpOp::Or},
      {"redux", "xor", WarpOp::Xor}};
  for (const Entry &Row : Table)
    if (Op.Name == Row.Name && Op.has(Row.Modifier) && Op.has("sync"))
      return Row.Meaning;
  return std::nullopt;
}

Value *CallLowering::warp(const Opcode &Op) {
  std::optional<WarpOp> Meaning = warpOpOf(Op);
  if (!Meaning)
    return nullptr;
  // The runtime takes (mask, value, lane, clamp); redux alone has its mask second.
  if (Op.Name == "redux")
    std::swap(Args[0], Args[1]);
  Args.resize(4, B.getInt32(0));
  Value *Bits = B.CreateBitCast(Args[1], B.getIntNTy(Args[1]->getType()->getScalarSizeInBits()));
  Value *Both = callRuntime(
      B, "adpassEmuWarp", B.getInt64Ty(),
      {enumerator(B, *Meaning), Args[0], B.CreateZExt(Bits, B.getInt64Ty()), Args[2], Args[3]});
  if (Ty->isVoidTy())
    return Both;
  Value *Word = B.CreateTrunc(Both, B.getInt32Ty());
  Value *Predicate = B.CreateIsNotNull(emitHighHalf(B, Both));
  if (!Ty->isStructTy())
    return Ty->isIntegerTy(1) ? Predicate : B.CreateBitCast(Word, Ty);
  Word = B.CreateBitCast(Word, Ty->getStructElementType(0));
  return B.CreateInsertValue(B.CreateInsertValue(PoisonValue::get(Ty), Word, 0), Predicate, 1);
}

Value *CallLowering::barrier(const Opcode &Op) {
  if (!Op.has("cta"))
    return nullptr;
  BarrierOp Meaning = Op.has("red") ? BarrierOp::Count : BarrierOp::Sync;
  for (auto [Modifier, Other] : {std::pair("arrive", BarrierOp::Arrive),
                                 std::pair("and", BarrierOp::And), std::pair("or", BarrierOp::Or)})
    if (Op.has(Modifier))
      Meaning = Other;
  Value *Threads = Op.has("count") ? Args[1] : B.getInt32(-1);
  Value *Vote = Op.has("red") ? B.CreateZExt(Args.back(), B.getInt32Ty()) : B.getInt32(0);
  Value *Result =
      callRuntime(B, "adpassEmuBarrier", B.getInt32Ty(),
                  {enumerator(B, Meaning), Args[0], Threads, Vote, B.getInt32(Op.has("aligned"))});
  return Ty->isVoidTy() ? Result : B.CreateTrunc(Result, Ty);
}

Value *CallLowering::atomic(const Opcode &Op) {
  constexpr AtomicOrdering Relaxed = AtomicOrdering::Monotonic;
  if (Op.has("cas"))
    return B.CreateExtractValue(
        B.CreateAtomicCmpXchg(Args[0], Args[1], Args[2], MaybeAlign(), Relaxed, Relaxed), 0);
  // The intrinsics don't say whether min and max are signed. The back end takes them to be.
  auto Code = StringSwitch<AtomicRMWInst::BinOp>(Op.Modifiers.front())
                  .Case("add", Ty->isIntegerTy() ? AtomicRMWInst::Add : AtomicRMWInst::FAdd)
                  .Case("exch", AtomicRMWInst::Xchg)
                  .Case("min", AtomicRMWInst::Min)
                  .Case("max", AtomicRMWInst::Max)
                  .Case("inc", AtomicRMWInst::UIncWrap)
                  .Case("dec", AtomicRMWInst::UDecWrap)
                  .Case("and", AtomicRMWInst::And)
                  .Case("or", AtomicRMWInst::Or)
                  .Case("xor", AtomicRMWInst::Xor)
                  .Default(AtomicRMWInst::BAD_BINOP);
  if (Code == AtomicRMWInst::BAD_BINOP)
    return nullptr;
  return B.CreateAtomicRMW(Code, Args[0], Args[1], MaybeAlign(), Relaxed);
}

Value *CallLowering::spaceTest(const Opcode &Op) {
  Space Wanted = StringSwitch<Space>(Op.Modifiers.front())
                     .Case("local", Space::Local)
                     .Case("shared", Space::Shared)
                     .Case("const", Space::Constant)
                     .Default(Space::Global);
  return B.CreateICmpEQ(callRuntime(B, "adpassEmuSpaceOf", B.getInt32Ty(), Args[0]),
                        enumerator(B, Wanted));
}

/// Clang's pipeline answers most of these, but not those in code that was linked in later.
Value *CallLowering::reflect() {
  StringRef Question;
  if (!getConstantStringInfo(Args[0]->stripPointerCasts(), Question))
    return nullptr;
  const Module &M = *B.GetInsertBlock()->getModule();
  if (Question == "__CUDA_ARCH")
    return B.getInt32(architectureOf(M) * 10);
  StringRef Flag = StringSwitch<StringRef>(Question)
                       .Case("__CUDA_FTZ", "nvvm-reflect-ftz")
                       .Case("__CUDA_PREC_SQRT", "nvvm-reflect-prec-sqrt")
                       .Default("");
  auto *Answer = mdconst::extract_or_null<ConstantInt>(M.getModuleFlag(Flag));
  return B.getInt32(Answer ? Answer->getZExtValue() : 0);
}

/// Each nibble of the selector picks one of eight bytes, or with its top bit that byte's sign.
Value *CallLowering::permuteBytes() {
  Type *Wide = B.getInt64Ty();
  Value *Bytes =
      B.CreateOr(B.CreateZExt(Args[0], Wide), B.CreateShl(B.CreateZExt(Args[1], Wide), 32));
  Value *Result = B.getInt32(0);
  for (uint64_t Position = 0; Position < 4; ++Position) {
    Value *Nibble = B.CreateLShr(B.CreateZExt(Args[2], Wide), 4 * Position);
    Value *Shift = B.CreateShl(B.CreateAnd(Nibble, 7), 3);
    Value *Byte = B.CreateTrunc(B.CreateLShr(Bytes, Shift), B.getInt8Ty());
    Byte = B.CreateSelect(B.CreateIsNull(B.CreateAnd(Nibble, 8)), Byte, B.CreateAShr(Byte, 7));
    Result = B.CreateOr(Result, B.CreateShl(B.CreateZExt(Byte, Ty), 8 * Position));
  }
  return Result;
}

Value *CallLowering::integerOp(const Opcode &Op) {
  bool IsSigned = !Op.Modifiers.front().starts_with("u");
  if (Op.Name == "mulhi")
    return emitHighHalf(B, emitWideProduct(B, Args[0], Args[1], IsSigned));
  if (Op.Name == "mul24") {
    auto Narrow = [&](Value *X) {
      return B.CreateIntCast(B.CreateTrunc(X, B.getIntNTy(24)), Ty, IsSigned);
    };
    return B.CreateMul(Narrow(Args[0]), Narrow(Args[1]));
  }
  Value *Less = B.CreateICmp(IsSigned ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT, Args[0], Args[1]);
  Value *Difference = B.CreateSub(Args[0], Args[1]);
  return B.CreateAdd(B.CreateSelect(Less, B.CreateNeg(Difference), Difference), Args[2]);
}

/// Conversions are named like `ull2f`. A half travels as an i16.
Value *CallLowering::conversion(const Opcode &Op) {
  if (Op.Name == "lohi") {
    Value *High = B.CreateShl(B.CreateZExt(Args[1], B.getInt64Ty()), 32);
    return B.CreateBitCast(B.CreateOr(High, B.CreateZExt(Args[0], B.getInt64Ty())), Ty);
  }
  if (Op.Name == "d2i" && (Op.has("hi") || Op.has("lo"))) {
    Value *Bits = B.CreateBitCast(Args[0], B.getInt64Ty());
    return Op.has("hi") ? emitHighHalf(B, Bits) : B.CreateTrunc(Bits, Ty);
  }
  const StringRef Kinds[] = {"d", "f", "h", "i", "ui", "ll", "ull"};
  auto [From, To] = Op.Name.split('2');
  if (!is_contained(Kinds, From) || !is_contained(Kinds, To))
    return nullptr;
  Value *Result = emitConversion(B, Op, Args[0], !From.starts_with("u"),
                                 {To == "h" ? B.getHalfTy() : Ty, !To.starts_with("u")});
  return Result ? B.CreateBitCast(Result, Ty) : nullptr;
}

Value *CallLowering::nvvm(StringRef Name) {
  if (Name.consume_front("read.ptx.sreg."))
    return specialRegister(Name);
  if (Name == "prmt")
    return permuteBytes();
  Opcode Op(Name);
  auto Is = [&](std::initializer_list<StringRef> Names) { return is_contained(Names, Op.Name); };
  if (Is({"bar", "shfl", "vote", "match", "redux"}))
    return warp(Op);
  if (Is({"activemask"}))
    return callRuntime(B, "adpassEmuActiveMask", Ty);
  if (Is({"barrier"}))
    return barrier(Op);
  if (Is({"atomic"}))
    return atomic(Op);
  // Memory is sequentially consistent here, so a fence is only a chance for others to run.
  if (Is({"membar", "fence", "nanosleep"}))
    return callRuntime(B, "adpassEmuYield", Ty);
  if (Is({"exit"}))
    return callRuntime(B, "adpassEmuExit", Ty);
  if (Is({"isspacep"}))
    return spaceTest(Op);
  if (Is({"ldu"}))
    return B.CreateLoad(Ty, Args[0]);
  if (Is({"reflect"}))
    return reflect();
  if (Is({"fns"}))
    return callRuntime(B, "adpassEmuFindNthSet", Ty, Args);
  if (Is({"mulhi", "mul24", "sad"}))
    return integerOp(Op);
  if (Value *Converted = conversion(Op))
    return Converted;
  if (Ty->isFPOrFPVectorTy() && all_of(Args, [&](Value *Arg) { return Arg->getType() == Ty; }))
    return emitFloatOp(B, Op, Args);
  return nullptr;
}

Value *CallLowering::systemCall(StringRef Name) {
  if (Name == "__nvvm_reflect")
    return reflect();
  StringRef Replacement = StringSwitch<StringRef>(Name)
                              .Case("malloc", "adpassEmuMalloc")
                              .Case("free", "adpassEmuFree")
                              .Case("vprintf", "adpassEmuPrint")
                              .Case("__assertfail", "adpassEmuAssertFail")
                              .Cases({"llvm.trap", "llvm.debugtrap"}, "adpassEmuTrap")
                              .Default("");
  return Replacement.empty() ? nullptr : callRuntime(B, Replacement, Ty, Args);
}

Error adpass::emu::lowerIntrinsics(Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    Function *Callee = Call->getCalledFunction();
    if (!Callee || !Callee->isDeclaration())
      continue;
    StringRef Name = Callee->getName();
    bool IsNvvm = Name.consume_front("llvm.nvvm.");
    CallLowering Lowering(*Call);
    if (Value *Replacement = IsNvvm ? Lowering.nvvm(Name) : Lowering.systemCall(Name)) {
      if (!Call->getType()->isVoidTy())
        Call->replaceAllUsesWith(Replacement);
      Call->eraseFromParent();
    } else if (IsNvvm || !Callee->isIntrinsic()) {
      return unsupported(Callee->getName(), F);
    }
  }
  return Error::success();
}
