// A CUdeviceptr is an integer, which the ABI passes just as it does a pointer. So the call alone is
// retyped, and it still goes to the same entry point.
//
//   %at = add i64 %base, 16                  %p = inttoptr i64 %base to ptr
//   call @cuMemsetD8(i64 %at, ...)           call @cuMemsetD8(ptr (getelementptr i8, %p, 16), ...)

#include "prepare/CudaCalls.h"

#include "rules/CudaLibrary.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

/// Functions with no rule, and their address operand. As a pointer, it is refused if it is active.
static constexpr std::pair<StringLiteral, unsigned> WithoutRule[] = {{"cuMemcpyDtoA", 2},
                                                                     {"cuMemGetAddressRange", 2},
                                                                     {"cuStreamWriteValue32", 1},
                                                                     {"cuStreamWriteValue64", 1},
                                                                     {"cuIpcGetMemHandle", 1}};

static SmallVector<Use *, 2> addressesOf(CallBase &Call, StringRef Name) {
  if (const LibraryCall *Known = findLibraryCall(Call))
    return {Known->operand(Call, Dest), Known->operand(Call, Source)};
  for (const auto &[Other, Index] : WithoutRule)
    if (Other == withoutCudaSuffixes(Name) && Index < Call.arg_size())
      return {&Call.getArgOperandUse(Index)};
  return {};
}

/// Whether the form of \p V shows that it is a distance, and so the other term of a sum the
/// address.
static bool isDistance(const Value *V) {
  return isa<ConstantInt, MulOperator, ShlOperator, SExtInst, ZExtInst>(V);
}

/// Keeping the distances apart tells the analyses where in an allocation the address may be.
static Value *asPointer(IRBuilderBase &B, Value *Address) {
  using namespace PatternMatch;
  Value *Base, *Distance;
  if (match(Address, m_PtrToInt(m_Value(Base))))
    return Base;
  if (match(Address, m_Add(m_Value(Base), m_Value(Distance)))) {
    if (isDistance(Base))
      std::swap(Base, Distance);
    if (isDistance(Distance) && !isDistance(Base))
      return B.CreatePtrAdd(asPointer(B, Base), Distance);
  }
  return B.CreateIntToPtr(Address, B.getPtrTy());
}

static void retype(CallBase &Call, Use &Address) {
  IRBuilder<> B(&Call);
  Address.set(asPointer(B, Address));
  const FunctionType &Old = *Call.getFunctionType();
  SmallVector<Type *> Params(Old.params());
  if (Address.getOperandNo() < Params.size())
    Params[Address.getOperandNo()] = B.getPtrTy();
  Call.mutateFunctionType(FunctionType::get(Old.getReturnType(), Params, Old.isVarArg()));
}

void normaliseCudaCalls(Function &F) {
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee = Call ? calleeOf(*Call) : nullptr;
    if (!Callee || !isCudaName(Callee->getName()))
      continue;
    for (Use *Address : addressesOf(*Call, Callee->getName()))
      if (Address && Address->get()->getType()->isIntegerTy())
        retype(*Call, *Address);
  }
}

} // namespace adpass
