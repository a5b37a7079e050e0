// Small IR utilities that several stages share.
#pragma once

#include "support/Compat.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace adpass {

using BlockSet = SmallPtrSet<const BasicBlock *, 32>;

inline bool isDevice(const Module &M) { return tripleOf(M).isNVPTX(); }

inline bool isKernel(const Function &F) { return F.getCallingConv() == CallingConv::PTX_Kernel; }

/// The host launches a kernel by calling a stub, whose name is the kernel's with this before it.
constexpr StringLiteral StubPrefix = "__device_stub__";
inline bool isStub(const Function &F) { return F.getName().contains(StubPrefix); }

inline bool isBlockShared(const GlobalVariable &G) {
  return isDevice(*G.getParent()) && G.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

inline bool isDynamicShared(const GlobalVariable &G) {
  return isBlockShared(G) && G.isDeclaration();
}

/// A scalar within a value or within memory.
struct Leaf {
  uint64_t Offset;
  Type *Ty;
};

/// The scalars that make up \p Ty, in address order. A `__half` is a `half`.
SmallVector<Leaf, 2> leaves(Type *Ty, const DataLayout &DL);

/// The bytes that a value of \p Ty takes up. A long double includes its padding.
uint64_t sizeOf(Type *Ty, const DataLayout &DL);

/// The types that the runtime knows, in the order of runtime::Scalar.
std::array<Type *, 6> runtimeScalars(LLVMContext &Ctx);
/// The place of \p Ty among them.
std::optional<uint64_t> scalarKind(Type *Ty);

inline Value *byteOffset(IRBuilderBase &B, Value *Ptr, uint64_t Offset) {
  return Offset ? B.CreatePtrAdd(Ptr, B.getInt64(Offset)) : Ptr;
}

/// A number that divides the integer \p V, or zero if \p V is zero.
uint64_t knownFactor(const Value *V);

/// Whether type-based alias information says that \p I accesses an integer.
bool hasIntegerTag(const Instruction &I);

/// The source's name for the scalar type in the alias information \p Tag, or "".
StringRef taggedType(const MDNode *Tag);

/// Whether \p I is an atomic minimum or maximum of floats.
bool isExtremum(const Instruction &I);

/// The function that \p Call names, even where its prototype differs from the call's.
Function *calleeOf(const CallBase &Call);

/// The first place where the result and the effects of \p I are available.
BasicBlock::iterator after(Instruction &I);

/// Creates a static alloca in the function that \p B is building.
AllocaInst *createLocal(IRBuilderBase &B, Type *Ty, const Twine &Name = "");

/// Creates a variable in the shared memory of a block, which starts as garbage.
GlobalVariable *createSharedVariable(Module &M, Type *Ty, const Twine &Name);

/// Computes the size of \p Local.
Value *allocatedBytes(IRBuilderBase &B, AllocaInst &Local);

/// The return instruction of a function that has at most one.
ReturnInst *returnOf(Function &F);

/// The blocks from which \p F can still return.
BlockSet returningBlocks(Function &F);

/// Creates an empty function like \p F that takes \p Extra after the old parameters.
Function *extendSignature(Function &F, Type *Result, ArrayRef<Type *> Extra, const Twine &Name);

/// Moves the body of \p From into \p To. Their first \p Common parameters are the same.
void moveBody(Function &From, Function &To, size_t Common = SIZE_MAX);

/// Creates an empty private function that is compiled for the same target and flags as \p Model.
Function *createFunctionLike(Function &Model, FunctionType *Ty, const Twine &Name);

/// Inserts a call or an invoke, whichever \p Old is, before it. The caller erases \p Old.
CallBase *createCallLike(CallBase &Old, Function *Callee, ArrayRef<Value *> Args);

/// The functions and variables that \p F refers to, directly or not, and itself.
SetVector<GlobalValue *> reachableFrom(Function &F);

/// Erases functions that only refer to each other.
void eraseFunctions(ArrayRef<Function *> Functions);

/// Runs LLVM's function passes, named as for `opt -passes`, whatever the optimisation level.
/// They add no load to a path that had none, since its transpose would write to a shadow.
void runPasses(Function &F, StringRef Pipeline);

} // namespace adpass
