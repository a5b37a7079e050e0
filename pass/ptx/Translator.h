// The state that the files of the translator share.
#pragma once

#include "ptx/Translate.h"
#include "llvm/ADT/StringMap.h"

namespace adpass::ptx {

/// Fills a function that has the signature of an asm, a statement at a time.
class Translator {
public:
  Translator(Function &Body, Target &For)
      : B(BasicBlock::Create(Body.getContext(), "", &Body)), For(For) {}
  std::optional<std::string> run(const InlineAsm &Asm);

private:
  /// A register holds the last value written to it, in the type that it was written in.
  struct Register {
    Value *V = nullptr;
    bool IsSigned = false;
  };

  // Translate.cpp
  bool bindOperands(const InlineAsm &Asm);
  bool enterScopes(StringRef Braces);
  bool translate(const Statement &S);
  bool execute(const Statement &S);

  // Registers.cpp
  bool declare(const Statement &S);
  Register *find(StringRef Name);
  Value *reinterpret(Register R, Type *Ty);
  Value *readSpecial(StringRef Name);
  Value *readScalar(StringRef Name, Type *Ty);
  Value *read(StringRef Operand, Type *Ty);
  SmallVector<Value *, 2> readLanes(StringRef Operand, NumberType Number);
  Value *pack(ArrayRef<Value *> Parts);
  SmallVector<Value *, 2> unpack(Value *Whole, unsigned Count);
  void write(StringRef Operand, Value *V, bool IsSigned = false);

  // Values.cpp
  Value *evaluate(const Statement &S);
  Value *convert(const Statement &S);
  Value *compare(const Statement &S);
  Value *floatOp(const Statement &S);
  Value *integerOp(const Statement &S);
  Value *addWithCarry(const Statement &S, Value *X, Value *Y);
  Value *shift(const Statement &S, ArrayRef<Value *> In);

  // Effects.cpp
  Value *addressOf(const Statement &S, StringRef Operand);
  bool loadOrStore(const Statement &S);
  bool addAtomically(const Statement &S);
  bool compareAndSwap(const Statement &S);
  bool shuffle(const Statement &S);
  bool synchronise(const Statement &S);

  static constexpr StringLiteral CarryFlag = "<carry>";

  IRBuilder<> B;
  Target &For;
  /// The outermost has the asm's operands: $0, $1, ...
  SmallVector<StringMap<Register>, 2> Scopes{1};
  /// What the current statement writes once it has read its operands, if its guard holds.
  SmallVector<std::pair<Register *, Register>> Writes;
  bool IsVolatileAsm = false, SawUnknownOperand = false;
};

} // namespace adpass::ptx
