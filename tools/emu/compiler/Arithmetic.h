//===- Arithmetic.h - PTX's arithmetic in portable IR ---------------------===//
//
// An NVVM intrinsic is named after its PTX instruction, so these serve both.
//
//===----------------------------------------------------------------------===//

#ifndef ADPASS_TOOLS_EMU_COMPILER_ARITHMETIC_H
#define ADPASS_TOOLS_EMU_COMPILER_ARITHMETIC_H

#include "ptx/Translate.h"

namespace adpass::emu {

using ptx::emitHighHalf;
using ptx::emitWideProduct;
using ptx::NumberType;
using ptx::Opcode;

/// Emits a floating operation on arguments of one type. Returns null for one that is not known.
llvm::Value *emitFloatOp(llvm::IRBuilderBase &B, const Opcode &Op,
                         llvm::ArrayRef<llvm::Value *> Args);

/// Converts a number, rounding as the modifiers say. Returns null if one of them is not known.
llvm::Value *emitConversion(llvm::IRBuilderBase &B, const Opcode &Op, llvm::Value *From,
                            bool FromSigned, NumberType To);

/// Gives a zero for a denormal, if \p Op says so.
llvm::Value *flushDenormal(llvm::IRBuilderBase &B, const Opcode &Op, llvm::Value *X);

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_COMPILER_ARITHMETIC_H
