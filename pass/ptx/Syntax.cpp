#include "ptx/Syntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/DerivedTypes.h"

namespace adpass::ptx {

std::string NumberType::name() const {
  if (Ty->isBFloatTy())
    return "bf16";
  const char *Kind = Ty->isFloatingPointTy() ? "f" : IsSigned ? "s" : "u";
  return Kind + utostr(Ty->getScalarSizeInBits());
}

static std::optional<NumberType> parseType(StringRef Name, LLVMContext &Ctx) {
  const bool IsPair = Name.consume_back("x2");
  Type *Ty = StringSwitch<Type *>(Name)
                 .Case("pred", Type::getInt1Ty(Ctx))
                 .Cases(ADPASS_CASES("b8", "u8", "s8"), Type::getInt8Ty(Ctx))
                 .Cases(ADPASS_CASES("b16", "u16", "s16"), Type::getInt16Ty(Ctx))
                 .Cases(ADPASS_CASES("b32", "u32", "s32"), Type::getInt32Ty(Ctx))
                 .Cases(ADPASS_CASES("b64", "u64", "s64"), Type::getInt64Ty(Ctx))
                 .Case("f16", Type::getHalfTy(Ctx))
                 .Case("bf16", Type::getBFloatTy(Ctx))
                 .Case("f32", Type::getFloatTy(Ctx))
                 .Case("f64", Type::getDoubleTy(Ctx))
                 .Default(nullptr);
  if (!Ty || (IsPair && !Ty->is16bitFPTy()))
    return std::nullopt;
  return NumberType{Ty, Name.starts_with("s"), IsPair};
}

/// Splits at the commas that are outside braces.
static SmallVector<StringRef> splitOperands(StringRef Text) {
  SmallVector<StringRef> Operands;
  while (!(Text = Text.trim()).empty()) {
    const size_t End = Text.find(',', Text.starts_with("{") ? Text.find('}') : 0);
    Operands.push_back(Text.take_front(End).trim());
    Text = Text.substr(End).substr(1);
  }
  return Operands;
}

SmallVector<StringRef> elementsOf(StringRef Operand) { return splitOperands(Operand.trim("{}")); }

Statement::Statement(StringRef Source, LLVMContext &Ctx)
    : Braces(Source.take_front(Source.find_first_not_of("{} \t\r"))),
      Text(Source.drop_front(Braces.size()).rtrim()) {
  StringRef Rest = Text;
  auto TakeWord = [&] {
    const StringRef Word = Rest.take_until([](char C) { return isSpace(C) || C == '{'; });
    Rest = Rest.drop_front(Word.size()).ltrim();
    return Word;
  };
  if (Rest.consume_front("@"))
    Guard = TakeWord();
  Rest.consume_front(".");
  Op = Opcode(TakeWord());
  while (Rest.consume_front("."))
    Op.Modifiers.push_back(TakeWord());
  erase_if(Op.Modifiers, [&](StringRef Modifier) {
    const std::optional<NumberType> Parsed = parseType(Modifier, Ctx);
    if (Parsed)
      Types.push_back(*Parsed);
    return Parsed.has_value();
  });
  Operands = splitOperands(Rest);
}

std::string withoutComments(StringRef Asm) {
  std::string Source;
  for (const StringRef Line : split(Asm, '\n'))
    Source += (Line.split("//").first + " ").str();
  return Source;
}

} // namespace adpass::ptx
