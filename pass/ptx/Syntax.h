// The statements of a piece of inline PTX.
#pragma once

#include "support/Compat.h"

namespace adpass::ptx {

using namespace llvm;

/// A dotted name such as `fma.rz.ftz.f32`: an operation and its modifiers.
struct Opcode {
  explicit Opcode(StringRef Text) : Name(Text.split('.').first) {
    Text.split('.').second.split(Modifiers, '.', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  }
  bool has(StringRef Modifier) const { return is_contained(Modifiers, Modifier); }
  bool hasOnly(ArrayRef<StringRef> Allowed) const {
    return all_of(Modifiers, [&](StringRef Modifier) { return is_contained(Allowed, Modifier); });
  }

  StringRef Name;
  SmallVector<StringRef, 4> Modifiers;
};

/// A scalar type with the sign that IR leaves out.
struct NumberType {
  Type *Ty;
  bool IsSigned = false;
  bool IsPair = false; ///< Two of them share a register.

  /// PTX's name for the scalar.
  std::string name() const;
};

struct Statement {
  /// \p Source starts with any braces that open or close scopes, and has no semicolon.
  Statement(StringRef Source, LLVMContext &Ctx);

  StringRef Braces, Text, Guard;
  Opcode Op{""}; ///< Without the types. A declaration is named `reg`.
  /// With two, the first is the result's.
  SmallVector<NumberType, 2> Types;
  SmallVector<StringRef> Operands;
};

/// The text of an asm on one line.
std::string withoutComments(StringRef Asm);

/// The registers of `{a, b}`, or the operand itself.
SmallVector<StringRef> elementsOf(StringRef Operand);

} // namespace adpass::ptx
