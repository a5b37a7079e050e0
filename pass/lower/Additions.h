// What the parts of Lower share about additions to shadows that threads share.
#pragma once

#include "Interface.h"
#include "support/Operations.h"
#include "support/Remarks.h"

namespace adpass {

using runtime::Spread;

/// Whether \p I adds to a shared shadow, and doesn't look at what was there.
inline bool isAddition(const Instruction &I) {
  return isSharedAccess(I, AtomicRMWInst::FAdd) && I.use_empty();
}

/// Whether \p I replaces what a shared shadow holds, and gives the old value.
inline bool isTake(const Instruction &I) { return isSharedAccess(I, AtomicRMWInst::Xchg); }

/// Which threads are certain to have an address.
enum class Sharers { Unknown, One, All };

/// What is known about an addition's address. It stays with it through unrolling and inlining.
struct Addressing {
  Spread Guess = Spread::Strided;
  Sharers Proof = Sharers::Unknown; ///< Sought only in deterministic mode.

  static Addressing of(const Instruction &Addition);
  void attachTo(Instruction &Addition) const;
};

inline Spread spreadOf(const Instruction &Addition) { return Addressing::of(Addition).Guess; }

/// An address that is a scratch variable when the memory is constant, taken apart.
struct Guarded {
  explicit Guarded(Value *Pointer);

  Value *IsConstant = nullptr; ///< Null if it never is.
  Value *Address;
};

/// The variable in a block's shared memory that \p Address is known to be in, or null.
GlobalVariable *blockVariableOf(const Value &Address);
inline bool isInBlock(const Value &Address) { return blockVariableOf(Address); }

/// The shared accesses of \p Shadow, if they all name it, and it is otherwise only cleared.
std::optional<SmallVector<Instruction *>> accessesByName(GlobalVariable &Shadow);

inline Value *generic(IRBuilderBase &B, Value *Pointer) {
  return B.CreateAddrSpaceCast(Pointer, B.getPtrTy());
}

/// Gives the users of \p Read its sum with \p Owed, and returns that.
Instruction *addToResult(IRBuilderBase &B, Instruction &Read, Value *Owed);

/// How many of the user's functions may lie between a kernel and its request.
constexpr unsigned MaxCallerDepth = 4;

/// Those of the instructions that \p Kernel may run which are \p Wanted.
SmallVector<Instruction *> findReachable(Function &Kernel,
                                         function_ref<bool(Instruction &)> Wanted);

/// The type that the runtime keeps a sum of \p Ty in.
Type *sumType(Type *Ty);

/// Calls the runtime's `shadow_` \p Name for numbers of type \p Ty.
CallInst *callTyped(IRBuilderBase &B, const Twine &Name, Type *Ty, ArrayRef<Value *> Args,
                    bool Returns = false);

/// Says how \p Addition is made.
void tellHow(Remarks &Said, const Instruction &Addition, const Twine &How);

} // namespace adpass
