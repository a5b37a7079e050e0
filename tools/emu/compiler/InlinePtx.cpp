//===- InlinePtx.cpp - Translate inline PTX into IR -----------------------===//
//
// libdevice, CUB and the CUDA headers hold short pieces of PTX with no branches. Each is translated
// a statement at a time. Every register, the operands $0, $1, ... included, is a 64-bit local
// variable that a statement reads and writes at its own type. A guard (@p) becomes an if.
//
//===----------------------------------------------------------------------===//

#include "compiler/Arithmetic.h"
#include "compiler/Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace adpass::emu;

namespace {

struct Statement {
  Opcode Op;
  SmallVector<StringRef> Operands;
  /// The types among the modifiers. With two, the first is the result's.
  SmallVector<NumberType, 2> Types;
};

class Translator {
public:
  explicit Translator(CallInst &Call) : Call(Call), B(&Call) {}
  Error run();

private:
  void bindInputs(const InlineAsm &Asm);
  void replaceResults();
  bool translate(StringRef Text);
  bool execute(const Statement &S);
  bool accessMemory(const Statement &S);
  bool shuffle(const Statement &S);
  Value *evaluate(const Statement &S);
  Value *convert(const Statement &S);
  Value *compare(const Statement &S);
  Value *addWithCarry(const Statement &S, Value *X, Value *Y);
  Value *integerOp(const Statement &S, ArrayRef<Value *> In);

  Value *read(StringRef Operand, Type *Ty);
  Value *readBits(StringRef Name);
  Value *readAddress(StringRef Operand);
  void write(StringRef Operand, Value *V, bool IsSigned = false);
  Value *fromBits(Value *Bits, Type *Ty);
  IntegerType *bitsOf(Type *Ty) { return B.getIntNTy(Call.getDataLayout().getTypeSizeInBits(Ty)); }

  CallInst &Call;
  IRBuilder<> B;
  StringMap<Value *> Registers;
  bool SawUnknownOperand = false;
};

} // namespace

static constexpr StringRef CarryFlag = "<carry>";

/// Splits at the commas that are outside braces.
static SmallVector<StringRef> splitOperands(StringRef Text) {
  SmallVector<StringRef> Operands;
  while (!(Text = Text.trim()).empty()) {
    size_t End = Text.find(',', Text.starts_with("{") ? Text.find('}') : 0);
    Operands.push_back(Text.take_front(End).trim());
    Text = Text.substr(End).substr(1);
  }
  return Operands;
}

/// The registers of `{a, b}`, or the operand itself.
static SmallVector<StringRef> elementsOf(StringRef Operand) {
  return splitOperands(Operand.trim("{}"));
}

static std::optional<NumberType> parseType(StringRef Name, IRBuilderBase &B) {
  bool IsPair = Name.consume_back("x2");
  Type *Ty = StringSwitch<Type *>(Name)
                 .Case("pred", B.getInt1Ty())
                 .Cases({"b8", "u8", "s8"}, B.getInt8Ty())
                 .Cases({"b16", "u16", "s16"}, B.getInt16Ty())
                 .Cases({"b32", "u32", "s32"}, B.getInt32Ty())
                 .Cases({"b64", "u64", "s64"}, B.getInt64Ty())
                 .Case("f16", B.getHalfTy())
                 .Case("bf16", B.getBFloatTy())
                 .Case("f32", B.getFloatTy())
                 .Case("f64", B.getDoubleTy())
                 .Default(nullptr);
  if (!Ty || (IsPair && !Ty->is16bitFPTy()))
    return std::nullopt;
  return NumberType{IsPair ? FixedVectorType::get(Ty, 2) : Ty, Name.starts_with("s")};
}

Value *Translator::fromBits(Value *Bits, Type *Ty) {
  return B.CreateBitOrPointerCast(B.CreateZExtOrTrunc(Bits, bitsOf(Ty)), Ty);
}

Value *Translator::readBits(StringRef Name) {
  if (Value *Slot = Registers.lookup(Name))
    return B.CreateLoad(B.getInt64Ty(), Slot);
  if (Name.starts_with("%reserved_smem_offset"))
    return B.getInt64(0);
  if (Name.consume_front("%")) {
    std::string Special = ("llvm.nvvm.read.ptx.sreg." + Name).str();
    if (Name.starts_with("lanemask_"))
      Special[Special.find('_')] = '.';
    if (Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(Special))
      return B.CreateZExt(B.CreateIntrinsic(Id, {}), B.getInt64Ty());
  }
  // A float is written as its bits, after 0f or 0d.
  bool IsFloat = Name.consume_front_insensitive("0f") || Name.consume_front_insensitive("0d");
  bool IsNegative = Name.consume_front("-");
  uint64_t Literal = 0;
  SawUnknownOperand |= Name.rtrim('U').getAsInteger(IsFloat ? 16 : 0, Literal);
  return B.getInt64(IsNegative ? -Literal : Literal);
}

Value *Translator::read(StringRef Operand, Type *Ty) {
  if (Operand.consume_front("!"))
    return fromBits(B.CreateNot(readBits(Operand)), Ty);
  if (Ty->isFloatingPointTy() && Operand.contains('.')) {
    double Decimal = 0;
    SawUnknownOperand |= Operand.getAsDouble(Decimal);
    return ConstantFP::get(Ty, Decimal);
  }
  SmallVector<StringRef> Elements = elementsOf(Operand);
  Value *Bits = B.getInt64(0);
  for (auto [Index, Element] : enumerate(Elements)) {
    unsigned Width = bitsOf(Ty)->getBitWidth() / Elements.size();
    Value *Piece = B.CreateAnd(readBits(Element), maskTrailingOnes<uint64_t>(Width));
    Bits = B.CreateOr(Bits, B.CreateShl(Piece, Index * Width));
  }
  return fromBits(Bits, Ty);
}

Value *Translator::readAddress(StringRef Operand) {
  auto [Base, Offset] = Operand.trim("[]").split('+');
  Value *Address = read(Base, B.getPtrTy());
  return Offset.empty() ? Address : B.CreatePtrAdd(Address, read(Offset, B.getInt64Ty()));
}

void Translator::write(StringRef Operand, Value *V, bool IsSigned) {
  IntegerType *Whole = bitsOf(V->getType());
  Value *Bits = B.CreateIntCast(B.CreateBitOrPointerCast(V, Whole), B.getInt64Ty(), IsSigned);
  SmallVector<StringRef> Elements = elementsOf(Operand);
  for (auto [Index, Element] : enumerate(Elements)) {
    Value *&Slot = Registers[Element];
    BasicBlock &Entry = Call.getFunction()->getEntryBlock();
    if (!Slot)
      Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(B.getInt64Ty());
    B.CreateStore(B.CreateLShr(Bits, Index * Whole->getBitWidth() / Elements.size()), Slot);
  }
}

/// Adds or subtracts in twice the width, where the carry or borrow is the next bit up.
Value *Translator::addWithCarry(const Statement &S, Value *X, Value *Y) {
  Type *Wide = X->getType()->getExtendedType();
  auto Code = S.Op.Name.starts_with("sub") ? Instruction::Sub : Instruction::Add;
  Value *Sum = B.CreateBinOp(Code, B.CreateZExt(X, Wide), B.CreateZExt(Y, Wide));
  if (S.Op.Name.ends_with("c"))
    Sum = B.CreateBinOp(Code, Sum, B.CreateZExt(read(CarryFlag, B.getInt1Ty()), Wide));
  if (S.Op.has("cc"))
    write(CarryFlag, B.CreateIsNotNull(emitHighHalf(B, Sum)));
  return B.CreateTrunc(Sum, X->getType());
}

Value *Translator::integerOp(const Statement &S, ArrayRef<Value *> In) {
  auto [Ty, IsSigned] = S.Types.front();
  auto Is = [&](StringRef Name, size_t Inputs) { return S.Op.Name == Name && In.size() == Inputs; };
  auto Width = [Ty = Ty](int Less) {
    return ConstantInt::get(Ty, Ty->getIntegerBitWidth() - Less);
  };
  if (Ty->isVectorTy() || S.Op.has("sat"))
    return nullptr;
  if (Is("add", 2) || Is("addc", 2) || Is("sub", 2) || Is("subc", 2))
    return addWithCarry(S, In[0], In[1]);
  if (Is("mul", 2) || Is("mad", 3) || Is("madc", 3)) {
    Value *Product = emitWideProduct(B, In[0], In[1], IsSigned);
    if (!S.Op.has("wide"))
      Product = S.Op.has("hi") ? emitHighHalf(B, Product) : B.CreateTrunc(Product, Ty);
    return In.size() == 2 ? Product
                          : addWithCarry(S, Product, read(S.Operands[3], Product->getType()));
  }
  if (Is("not", 1))
    return B.CreateNot(In[0]);
  if (Is("and", 2))
    return B.CreateAnd(In[0], In[1]);
  if (Is("or", 2))
    return B.CreateOr(In[0], In[1]);
  if (Is("xor", 2))
    return B.CreateXor(In[0], In[1]);
  if (Is("min", 2))
    return B.CreateBinaryIntrinsic(IsSigned ? Intrinsic::smin : Intrinsic::umin, In[0], In[1]);
  if (Is("max", 2))
    return B.CreateBinaryIntrinsic(IsSigned ? Intrinsic::smax : Intrinsic::umax, In[0], In[1]);
  if (Is("bfind", 1) && !IsSigned) {
    Value *Zeros = B.CreateBinaryIntrinsic(Intrinsic::ctlz, In[0], B.getFalse());
    Value *Found = S.Op.has("shiftamt") ? Zeros : B.CreateSub(Width(1), Zeros);
    return B.CreateSelect(B.CreateIsNull(In[0]), Constant::getAllOnesValue(Ty), Found);
  }
  if (Is("shl", 2) || Is("shr", 2) || Is("shf", 3)) {
    // Shifts work in twice the width, where a shift by the whole width is defined.
    Type *Wide = Ty->getExtendedType();
    Value *Amount = B.CreateZExtOrTrunc(read(S.Operands.back(), B.getInt32Ty()), Ty);
    Amount = S.Op.has("wrap") ? B.CreateAnd(Amount, Width(1))
                              : B.CreateBinaryIntrinsic(Intrinsic::umin, Amount, Width(0));
    Amount = B.CreateZExt(Amount, Wide);
    Value *Bits = B.CreateIntCast(In[0], Wide, IsSigned);
    if (In.size() == 3)
      Bits = B.CreateOr(Bits, B.CreateShl(B.CreateZExt(In[1], Wide), Ty->getIntegerBitWidth()));
    if (S.Op.has("l"))
      return emitHighHalf(B, B.CreateShl(Bits, Amount));
    return B.CreateTrunc(Is("shl", 2) ? B.CreateShl(Bits, Amount) : B.CreateLShr(Bits, Amount), Ty);
  }
  return nullptr;
}

Value *Translator::compare(const Statement &S) {
  auto [Ty, IsSigned] = S.Types.back();
  if (S.Operands.size() != 3 || S.Operands[0].contains('|') || S.Op.has("ftz"))
    return nullptr;
  // PTX's names are those of IR with the letters for sign and order moved: equ is ueq, lt is olt.
  StringRef Relation = S.Op.Modifiers.front();
  std::string Name = Relation.take_front(2).str();
  if (Ty->isFPOrFPVectorTy())
    Name.insert(0, Relation.drop_front(2) == "u" ? "u" : "o");
  else if (Name != "eq" && Name != "ne")
    Name.insert(0, IsSigned ? "s" : "u");
  for (auto Predicate : Ty->isIntegerTy() ? CmpInst::ICmpPredicates() : CmpInst::FCmpPredicates())
    if (CmpInst::getPredicateName(Predicate) == Name)
      return B.CreateCmp(Predicate, read(S.Operands[1], Ty), read(S.Operands[2], Ty));
  return nullptr;
}

Value *Translator::convert(const Statement &S) {
  if (S.Types.size() != 2)
    return nullptr;
  NumberType To = S.Types[0], From = S.Types[1];
  auto Convert = [&](StringRef Operand) {
    return emitConversion(B, S.Op, read(Operand, From.Ty), From.IsSigned,
                          {To.Ty->getScalarType(), To.IsSigned});
  };
  if (!To.Ty->isVectorTy())
    return Convert(S.Operands[1]);
  // A pair is made of two values, the upper one first.
  Value *High = Convert(S.Operands[1]), *Low = Convert(S.Operands.back());
  if (!High || S.Operands.size() != 3)
    return nullptr;
  return B.CreateInsertElement(B.CreateVectorSplat(2, Low), High, 1);
}

/// The value of a statement that only sets its first operand.
Value *Translator::evaluate(const Statement &S) {
  StringRef Name = S.Op.Name;
  Type *Ty = S.Types.front().Ty;
  if (Name == "activemask")
    return B.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  if (S.Operands.size() < 2)
    return nullptr;
  if (Name == "cvt")
    return convert(S);
  if (Name == "setp")
    return Ty->isVectorTy() ? nullptr : compare(S);
  if (Name == "set") {
    // True is 1.0 in a float, and all bits in an integer or in its half for each of a pair.
    Value *Holds = compare(S);
    if (!Holds || Ty->isFPOrFPVectorTy())
      return Holds ? B.CreateUIToFP(Holds, Ty) : nullptr;
    return B.CreateSExt(
        Holds, Holds->getType()->isVectorTy() ? Holds->getType()->getWithNewBitWidth(16) : Ty);
  }
  SmallVector<Value *> In;
  for (StringRef Operand : drop_begin(S.Operands))
    In.push_back(read(Operand, Ty));
  if (Name == "mov" || Name == "cvta")
    return In[0];
  if (Name == "selp" && In.size() == 3)
    return B.CreateSelect(read(S.Operands[3], B.getInt1Ty()), In[0], In[1]);
  return Ty->isFPOrFPVectorTy() ? emitFloatOp(B, S.Op, In) : integerOp(S, In);
}

bool Translator::accessMemory(const Statement &S) {
  auto [Ty, IsSigned] = S.Types.front();
  bool HasResult = S.Op.Name == "ld" || S.Op.Name == "atom";
  bool IsAtomic = S.Op.Name == "atom" || S.Op.Name == "red";
  // An address in the other spaces is an offset, which has no meaning here.
  if (S.Operands.size() != (S.Op.Name == "atom" ? 3 : 2) || (IsAtomic && !S.Op.has("add")) ||
      any_of(S.Op.Modifiers, [](StringRef Modifier) {
        return Modifier.starts_with("shared") ||
               is_contained({"local", "const", "param"}, Modifier);
      }))
    return false;
  Value *Base = readAddress(S.Operands[HasResult ? 1 : 0]);
  SmallVector<StringRef> Results = elementsOf(S.Operands.front());
  SmallVector<StringRef> Values = elementsOf(S.Operands.back());
  if (S.Op.Name == "atom" && Results.size() != Values.size())
    return false;
  for (unsigned Index : seq<unsigned>(HasResult ? Results.size() : Values.size())) {
    Value *Address = B.CreateConstGEP1_32(Ty, Base, Index), *Result = nullptr;
    if (IsAtomic)
      Result =
          B.CreateAtomicRMW(Ty->isIntegerTy() ? AtomicRMWInst::Add : AtomicRMWInst::FAdd, Address,
                            read(Values[Index], Ty), MaybeAlign(), AtomicOrdering::Monotonic);
    else if (HasResult)
      Result = B.CreateLoad(Ty, Address);
    else
      B.CreateStore(read(Values[Index], Ty), Address);
    if (HasResult)
      write(Results[Index], Result, IsSigned);
  }
  return true;
}

/// shfl.sync.mode.b32 result|inside, value, lane, clamp, mask
bool Translator::shuffle(const Statement &S) {
  if (S.Operands.size() != 5 || !S.Op.has("sync"))
    return false;
  Intrinsic::ID Id =
      Intrinsic::lookupIntrinsicID(("llvm.nvvm.shfl.sync." + S.Op.Modifiers[1] + ".i32p").str());
  if (!Id)
    return false;
  auto In = [&](unsigned Index) { return read(S.Operands[Index], B.getInt32Ty()); };
  Value *Both = B.CreateIntrinsic(Id, {In(4), In(1), In(2), In(3)});
  auto [Result, Inside] = S.Operands[0].split('|');
  write(Result, B.CreateExtractValue(Both, 0));
  write(Inside, B.CreateExtractValue(Both, 1));
  return true;
}

bool Translator::execute(const Statement &S) {
  StringRef Name = S.Op.Name;
  if (Name == "membar" || Name == "fence")
    return B.CreateIntrinsic(Intrinsic::nvvm_membar_sys, {});
  if (Name == "trap" || Name == "brkpt")
    return B.CreateIntrinsic(Intrinsic::trap, {});
  if (Name == "exit")
    return B.CreateIntrinsic(Intrinsic::nvvm_exit, {});
  if (S.Types.empty() || S.Operands.empty())
    return false;
  if (Name == "shfl")
    return shuffle(S);
  if (is_contained({"ld", "st", "atom", "red"}, Name))
    return accessMemory(S);
  Value *Result = evaluate(S);
  if (Result)
    write(S.Operands[0], Result, S.Types.front().IsSigned);
  return Result;
}

bool Translator::translate(StringRef Text) {
  auto TakeWord = [&] {
    StringRef Word = Text.take_until([](char C) { return isSpace(C) || C == '{'; });
    Text = Text.drop_front(Word.size()).ltrim();
    return Word;
  };
  B.SetInsertPoint(&Call);
  if (Text.consume_front("@")) {
    Value *Guard = read(TakeWord(), B.getInt1Ty());
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Guard, Call.getIterator(), /*Unreachable=*/false));
  }
  Statement S{Opcode(TakeWord()), splitOperands(Text), {}};
  for (StringRef Modifier : S.Op.Modifiers)
    if (std::optional<NumberType> Parsed = parseType(Modifier, B))
      S.Types.push_back(*Parsed);
  return execute(S) && !SawUnknownOperand;
}

static std::string operandName(size_t Index) { return "$" + std::to_string(Index); }

void Translator::bindInputs(const InlineAsm &Asm) {
  InlineAsm::ConstraintInfoVector Constraints = Asm.ParseConstraints();
  unsigned NextArg = 0;
  for (auto [Index, Constraint] : enumerate(Constraints)) {
    if (Constraint.Type != InlineAsm::isInput)
      continue;
    Value *Arg = Call.getArgOperand(NextArg++);
    write(operandName(Index), Arg, /*IsSigned=*/true);
    // An operand that is read and written has the number of its output as its constraint.
    if (isDigit(Constraint.Codes.front().front()))
      write("$" + Constraint.Codes.front(), Arg);
  }
}

void Translator::replaceResults() {
  B.SetInsertPoint(&Call);
  Type *Ty = Call.getType();
  if (Ty->isStructTy()) {
    Value *Results = PoisonValue::get(Ty);
    for (auto [Index, Field] : enumerate(Ty->subtypes()))
      Results = B.CreateInsertValue(Results, read(operandName(Index), Field), Index);
    Call.replaceAllUsesWith(Results);
  } else if (!Ty->isVoidTy()) {
    Call.replaceAllUsesWith(read(operandName(0), Ty));
  }
}

Error Translator::run() {
  const auto &Asm = *cast<InlineAsm>(Call.getCalledOperand());
  const Function &F = *Call.getFunction();
  bindInputs(Asm);
  std::string Source;
  for (StringRef Line : split(Asm.getAsmString(), '\n'))
    Source += (Line.split("//").first + " ").str();
  for (StringRef Text : split(Source, ';')) {
    // Registers are made by their first write, so declarations and scopes can be ignored.
    Text = Text.ltrim("{} \t\r").rtrim();
    if (!Text.empty() && !Text.starts_with(".reg") && !translate(Text))
      return unsupported("the inline PTX '" + Text + "'", F);
  }
  replaceResults();
  if (SawUnknownOperand)
    return unsupported("inline PTX that leaves an output unset", F);
  Call.eraseFromParent();
  return Error::success();
}

Error adpass::emu::lowerInlinePtx(Function &F) {
  for (CallInst *Call : collect<CallInst>(F))
    if (Call->isInlineAsm())
      if (Error E = Translator(*Call).run())
        return E;
  return Error::success();
}
