//===- Arithmetic.h - PTX's arithmetic in portable IR ---------------------===//
//
// An NVVM intrinsic is named after its PTX instruction, so these serve both.
//
//===----------------------------------------------------------------------===//

#ifndef ADPASS_TOOLS_EMU_COMPILER_ARITHMETIC_H
#define ADPASS_TOOLS_EMU_COMPILER_ARITHMETIC_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/IRBuilder.h"

namespace adpass::emu {

/// A dotted name such as `fma.rz.ftz.f32`: an operation and its modifiers.
struct Opcode {
  explicit Opcode(llvm::StringRef Text) : Name(Text.split('.').first) {
    Text.split('.').second.split(Modifiers, '.', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  }
  bool has(llvm::StringRef Modifier) const { return llvm::is_contained(Modifiers, Modifier); }

  llvm::StringRef Name;
  llvm::SmallVector<llvm::StringRef, 4> Modifiers;
};

/// A type with the sign that IR leaves out.
struct NumberType {
  llvm::Type *Ty;
  bool IsSigned;
};

/// Emits a floating operation on arguments of one type. Returns null for one that is not known.
llvm::Value *emitFloatOp(llvm::IRBuilderBase &B, const Opcode &Op,
                         llvm::ArrayRef<llvm::Value *> Args);

/// Converts a number, rounding as the modifiers say. Returns null if one of them is not known.
llvm::Value *emitConversion(llvm::IRBuilderBase &B, const Opcode &Op, llvm::Value *From,
                            bool FromSigned, NumberType To);

/// The whole product of two integers, in a type of twice their width.
llvm::Value *emitWideProduct(llvm::IRBuilderBase &B, llvm::Value *X, llvm::Value *Y, bool IsSigned);

/// The upper half of an integer's bits.
llvm::Value *emitHighHalf(llvm::IRBuilderBase &B, llvm::Value *Wide);

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_COMPILER_ARITHMETIC_H
