// The vocabulary that the stages add to LLVM IR. None of it survives Lower.
//
//   adpass.scale(t, p)           t * p, but zero where t is zero, even if p is infinite or NaN
//   adpass.tape()                the request's tape, which is closed on every way out
//   adpass.defer(tape, f, ...)   calls f(...) when the tape is closed
//   __adpass_NAME(...)           a function of the runtime, linked on demand
//
// A shadow that other threads may touch is accessed by an atomic instruction in the scope "adpass":
// `atomicrmw fadd` accumulates, `atomicrmw xchg` takes the value and leaves zero, `load` reads.
// Lower picks the cheapest safe way to do each.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Adds two derivatives, in any order and fused if that is faster.
Value *createSum(IRBuilderBase &B, Value *X, Value *Y);
CallInst *createScale(IRBuilderBase &B, Value *Tangent, Value *Partial);
CallInst *createTape(IRBuilderBase &B);
/// Takes room for \p Count items of \p Size bytes from \p Tape.
CallInst *createReserve(IRBuilderBase &B, Value *Tape, Value *Count, Value *Size);
CallInst *createDefer(IRBuilderBase &B, Value *Tape, CallBase &Call);

/// Calls `adpass.NAME`, a function that has no effects and that no LLVM pass sees through.
CallInst *createPure(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Args);

/// Whether \p V is a call to `adpass.NAME`.
bool isOperation(const Value &V, StringRef Name);

/// Calls the runtime's `__adpass_NAME`. A null \p Result means void.
CallInst *callRuntime(IRBuilderBase &B, const Twine &Name, ArrayRef<Value *> Args,
                      Type *Result = nullptr);

/// Whether \p V is a call to a runtime function whose name starts with \p Prefix.
bool isRuntimeCall(const Value &V, StringRef Prefix);

/// The flags of a sum of derivatives.
FastMathFlags sumFlags();

SyncScope::ID shadowScope(LLVMContext &Ctx);

/// Marks a read or a call as giving the same result if the reverse sweep repeats it.
void markRepeatable(Instruction &I);
bool isRepeatable(const Instruction &I);

} // namespace adpass
