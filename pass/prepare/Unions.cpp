#include "prepare/Unions.h"

#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

static constexpr StringLiteral Coerced = "adpass.coerced";

bool isUnion(Type *Ty) {
  auto *Struct = dyn_cast<StructType>(Ty);
  return Struct && Struct->hasName() && Struct->getName().starts_with("union.");
}

Type *createUnion(LLVMContext &Ctx, uint64_t Bytes) {
  const std::string Name = "union.adpass." + std::to_string(Bytes);
  Type *Known = StructType::getTypeByName(Ctx, Name);
  return Known ? Known : StructType::create(Name, ArrayType::get(Type::getInt8Ty(Ctx), Bytes));
}

static bool hasUnion(Type *Ty) { return isUnion(Ty) || any_of(Ty->subtypes(), hasUnion); }

static bool hasTaggedUnion(Type *Ty) {
  return Ty->getNumContainedTypes() == 1 || isUnion(Ty) ? any_of(Ty->subtypes(), hasTaggedUnion)
                                                        : hasUnion(Ty);
}

void keepUnionsWhole(Function &F) {
  auto Keep = [](const Value *V, bool (*Wanted)(Type *)) {
    auto *Local = const_cast<AllocaInst *>(dyn_cast<AllocaInst>(V));
    if (!Local || !Wanted(Local->getAllocatedType()) ||
        any_of(Local->users(), [](const User *U) { return isOperation(*U, "keep"); }))
      return;
    IRBuilder<> B(&*Local->getParent()->getFirstNonPHIOrDbgOrAlloca());
    if (!Local->comesBefore(&*B.GetInsertPoint()))
      B.SetInsertPoint(after(*Local));
    createKeep(B, Local);
  };
  for (Instruction &I : instructions(F)) {
    Keep(&I, hasTaggedUnion);
    if (auto *Copy = dyn_cast<MemTransferInst>(&I))
      for (const Value *End : {Copy->getRawDest(), Copy->getRawSource()})
        Keep(getUnderlyingObject(End), hasUnion);
  }
}

void releaseUnions(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isOperation(I, "keep"))
      I.eraseFromParent();
}

void markCoercedLoads(Function &F) {
  for (Instruction &I : make_filter_range(instructions(F), IsaPred<LoadInst>)) {
    // The source's own accesses to a union's members take no GEP, and its structs have names.
    const auto *GEP = dyn_cast<GEPOperator>(I.getOperand(0));
    auto *From = GEP ? dyn_cast<StructType>(GEP->getSourceElementType()) : nullptr;
    if (I.getType()->isStructTy() || (From && (From->isLiteral() || isUnion(From))))
      I.setMetadata(Coerced, MDNode::get(F.getContext(), {}));
  }
}

bool isCoercedLoad(const Value &V) {
  return isa<LoadInst>(V) && cast<LoadInst>(V).hasMetadata(Coerced);
}

} // namespace adpass
