// A function's parameters as the source has them.
#pragma once

#include "support/IR.h"

namespace adpass {

struct Parameter {
  Type *Ty;                    ///< Its type in memory.
  SmallVector<Leaf, 2> Pieces; ///< The IR parameters that it was split into; none if `byval`.
  Type *Pointee = nullptr;     ///< What the source declares it to point to, if that is known.
  bool Indirect = false;       ///< A class that is passed by value, as a pointer to a copy.

  /// Whether it is a lone pointer or integer, which an entry function takes directly.
  bool isDirect() const { return Ty->isIntOrPtrTy(); }
};

struct Signature {
  SmallVector<Parameter> Params;
  Type *Result = nullptr; ///< Null for void.
  /// Optimisation has removed the evidence of which IR parameters belong together.
  bool Ambiguous = false;
  /// How many more parameters the source has. An empty struct isn't passed at all.
  unsigned NumEmpty = 0;
};

/// Undoes the ABI's lowering of the parameters and the result of \p F.
Signature signatureOf(Function &F);

/// Keeps what signatureOf reads from the prologue of \p F, which is about to be simplified.
void rememberSignature(Function &F);

/// The types of the parameters in the mangled name of \p F.
SmallVector<std::string> typesFromName(const Function &F);

/// The type that the source spells \p Name, with a byte for any integer; or null.
Type *typeNamed(StringRef Name, LLVMContext &Ctx);

/// The type of the memory in which the ABI returns \p Ty: `<2 x float>` stands for two members.
Type *inMemory(Type *Ty);

/// Whether memory that holds \p Have can be returned as \p Want. The ABI may pack a float with an
/// integer into a wider integer.
bool sameShape(Type *Have, Type *Want, const DataLayout &DL);

/// A variable for \p Ty, with room for the whole registers that the ABI may move it in.
AllocaInst *createPrivate(IRBuilderBase &B, Type *Ty);

/// Private memory is aligned to this. Saying so matters: without optimisation, ptxas
/// gets the low byte wrong when a half is stored byte by byte.
inline Align alignmentInPrivate(uint64_t Offset) { return commonAlignment(Align(16), Offset); }

/// Calls \p Callee as the ABI wants. Its direct parameters are \p Given as they are, and the others
/// in private memory, as its \p Result is.
CallInst *createCall(IRBuilderBase &B, Function &Callee, const Signature &Sig,
                     ArrayRef<Value *> Given, Value *Result);

/// The type that \p Call returns, in registers or through memory; null for void.
Type *resultType(const CallBase &Call);

/// Whether \p Ty has a scalar for which \p Is holds, such as `&Type::isPointerTy`.
bool holds(Type *Ty, bool (Type::*Is)() const);

} // namespace adpass
