// The vocabulary that the stages add to LLVM IR. None of it survives Lower.
//
//   scale(t, p)         t * p, but zero where t is zero, even if p is infinite or NaN
//   product(t, p)       the same where either is zero; it is the derivative of scale by p
//   given(v, m)         v, with the derivative of m; an outer request sees only v
//   tangent(0, x)       the same, where it stands for the tangent of x in a program's linear rule
//   ruled(y, dy)        y, with the sum of both derivatives: what such a rule returns
//   own(p)              p, a pointer to constant memory, as its own shadow
//   shuffle(v, ...)     a warp shuffle of any scalar, with PTX's mask, lane and clamp, and its mode
//   unshuffle(v, ...)   its transpose: the sum of v over the lanes that read this one
//   tape()              opens a request's tape
//   close(tape)         makes the calls that were deferred, and frees the tape
//   overlay(o, p)       the shadow of p in the overlay o, for memory of unknown extent
//   __adpass_NAME(...)  a function of the runtime, linked on demand
//
// Each has a rule in the tables, so a derivative can be differentiated again. A call that is to
// wait for a tape to be closed names that tape in an operand bundle.
//
// A shadow that other threads may touch is accessed by an atomic instruction in the scope "adpass":
// `atomicrmw fadd` accumulates, `atomicrmw xchg` takes the value out, `load` reads.
// Lower picks the cheapest safe way to do each.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Adds two derivatives, in any order and fused if that is faster.
Value *createSum(IRBuilderBase &B, Value *X, Value *Y);
/// Repeats the scale or product \p Model on another tangent, which may be a vector.
CallInst *createScaleLike(IRBuilderBase &B, const Instruction &Model, Value *Tangent);
/// Repeats the shuffle or unshuffle \p Model, or else its transpose, on another value.
CallInst *createShuffleLike(IRBuilderBase &B, const Instruction &Model, Value *V,
                            bool Transposed = false);
CallInst *createShuffle(IRBuilderBase &B, StringRef Name, ArrayRef<Value *> Args);
/// Takes the address of \p Local, and does nothing with it.
void createKeep(IRBuilderBase &B, AllocaInst *Local);
CallInst *createTape(IRBuilderBase &B);
CallInst *createClose(IRBuilderBase &B, Value *Tape);
CallInst *createOverlay(IRBuilderBase &B);
/// Whether \p I opens an overlay that nothing closes yet.
bool isOpenOverlay(const Instruction *I);
void createCloseOverlay(IRBuilderBase &B, Instruction &Overlay);
/// Takes room for \p Count items of \p Size bytes from \p Tape.
CallInst *createReserve(IRBuilderBase &B, Value *Tape, Value *Count, Value *Size);
/// Makes \p Call when \p Tape is closed.
CallInst *createDefer(IRBuilderBase &B, Value *Tape, CallBase &Call);
/// The tape that \p I waits for, or null.
Value *deferredTo(const Instruction &I);

/// Calls the operation \p Name, which has no effects and that no LLVM pass sees through.
CallInst *createPure(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Args);

/// Calls a function that the rules take for \p Name, and that is inlined once Lower is done. The
/// first call for a \p Variant makes the function, for the target of \p Model, with what \p Define
/// emits.
CallInst *createDefinedPure(IRBuilderBase &B, Function &Model, StringRef Name, StringRef Variant,
                            Type *Result, ArrayRef<Value *> Args,
                            function_ref<Value *(IRBuilderBase &, ArrayRef<Value *>)> Define);

/// The name of the operation that \p F stands for, or "".
StringRef operationName(const Value &F);
bool isOperation(const Value &V, StringRef Name);
inline bool isScale(const Value &V) { return isOperation(V, "scale") || isOperation(V, "product"); }

/// Calls the runtime's `__adpass_NAME`. A null \p Result means void.
CallInst *callRuntime(IRBuilderBase &B, const Twine &Name, ArrayRef<Value *> Args,
                      Type *Result = nullptr);

/// Calls a function of CUDA's, which returns a status.
CallInst *callCuda(IRBuilderBase &B, const Twine &Name, ArrayRef<Value *> Args);

/// Whether \p V is a call to a runtime function whose name starts with \p Start.
bool isRuntimeCall(const Value &V, StringRef Start);

/// The flags of a sum of derivatives.
FastMathFlags sumFlags();
/// Those of a derivative's product with a partial.
FastMathFlags productFlags();

SyncScope::ID shadowScope(LLVMContext &Ctx);
/// Whether \p I accesses a shadow that threads may share.
bool isSharedAccess(const Instruction &I);
bool isSharedAccess(const Instruction &I, AtomicRMWInst::BinOp Op);
/// Replaces such an access with plain ones, for a shadow that has turned out to be private.
void makePlain(Instruction &Access);

/// A new variable of zeros to be the shadow of \p G. Each host thread has its own. One in shared
/// memory is cleared by Lower.
GlobalVariable *createShadowVariable(GlobalVariable &G);
bool isShadowVariable(const GlobalVariable &G);
/// A new variable of zeros for each host thread, through which a derivative's functions talk.
GlobalVariable *createOwnVariable(Module &M, Type *Ty, const Twine &Name);
/// Whether \p V is a variable of either kind, which no other code can know of.
bool isOwnVariable(const Value *V);
/// An attribute of a kernel that is launched with this many times the dynamic shared memory that it
/// uses itself, to leave room for shadows.
constexpr StringLiteral SharedParts = "adpass.shared-parts";

/// Marks a variable whose contents never matter. It takes the shadow accesses of constant memory.
void markScratch(AllocaInst &Local);
bool isScratch(const Value &V);

/// Emits a barrier for the block, at which all its threads come from the same place.
void createJointBarrier(IRBuilderBase &B, Value *Number);
bool isJointBarrier(const Instruction &I);

/// Marks a read or a call as giving the same result if the reverse sweep repeats it.
void markRepeatable(Instruction &I);
bool isRepeatable(const Instruction &I);

/// Marks a load whose memory stays the same in that many of the loops around it.
void markSteady(Instruction &I, unsigned Loops);
unsigned steadyLoops(const Instruction &I);

/// What an instruction does when a checkpointed loop is replayed.
enum class Rerun : unsigned {
  Again,
  Unsaved, ///< The same, on memory that is no part of the loop's state.
  Watched, ///< The same, on memory that unknown code might change.
  Once,    ///< Nothing. It has the result of the first run.
  Never    ///< A loop that has it can't be checkpointed.
};
void markRerun(Instruction &I, Rerun How);
Rerun markedRerun(const Instruction &I);

/// Removes those marks, which only hold under one request.
void forgetMarks(Instruction &I);

} // namespace adpass
