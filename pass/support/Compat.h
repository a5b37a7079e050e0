// All that differs between LLVM 19 and LLVM 22.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

#if LLVM_VERSION_MAJOR >= 22

#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/KnownFPClass.h"
#include "llvm/Support/NVPTXAddrSpace.h"

// The arguments of StringSwitch::Cases, and of two constructors.
#define ADPASS_CASES(...) {__VA_ARGS__}
#define ADPASS_EXPANDER_ARGS(SE, Name) SE, Name
#define ADPASS_TYPE_BASED_ARGS /*UsingTypeSanitizer=*/ false

namespace adpass {
using namespace llvm;

constexpr bool ServesDevices = true, ComparesPhisWithinTrip = false, HoistsMemberOffsets = false;
/// By whether all of a warp comes together, and by whether a count of threads follows the number.
constexpr Intrinsic::ID BlockBarriers[2][2] = {
    {Intrinsic::nvvm_barrier_cta_sync_all, Intrinsic::nvvm_barrier_cta_sync_count},
    {Intrinsic::nvvm_barrier_cta_sync_aligned_all, Intrinsic::nvvm_barrier_cta_sync_aligned_count}};
constexpr Intrinsic::ID DynamicSharedSize = Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size;

using Intrinsic::getOrInsertDeclaration, Intrinsic::lookupIntrinsicID;
/// What GEPOperator::collectOffset fills.
using VariableOffsets = SmallMapVector<Value *, APInt, 4>;

inline const Triple &tripleOf(const Module &M) { return M.getTargetTriple(); }
inline bool mayBeCaptured(const Value *V) { return PointerMayBeCaptured(V, true); }
/// The place of \p I, for those functions that took the instruction itself.
inline BasicBlock::iterator placeOf(Instruction *I) { return I->getIterator(); }
inline void replaceInitializer(GlobalVariable &G, Constant *C) { G.replaceInitializer(C); }

} // namespace adpass

#else

#include "llvm/Passes/PassPlugin.h"

#define ADPASS_CASES(...) __VA_ARGS__
#define ADPASS_EXPANDER_ARGS(SE, Name) SE, (SE).getDataLayout(), Name
#define ADPASS_TYPE_BASED_ARGS

namespace adpass {
using namespace llvm;

/// Kernels and barriers have other spellings here, which the rules don't know.
constexpr bool ServesDevices = false;
/// BasicAA takes two buffers that swap roles for distinct, even when it is asked about two trips.
constexpr bool ComparesPhisWithinTrip = true;
/// LICM turns `a[i].x` into `(&a->x)[i]`.
constexpr bool HoistsMemberOffsets = true;
constexpr Intrinsic::ID BlockBarriers[2][2] = {}, DynamicSharedSize = {};
namespace NVPTXAS {
enum AddressSpace : unsigned {
  ADDRESS_SPACE_GENERIC = 0,
  ADDRESS_SPACE_GLOBAL = 1,
  ADDRESS_SPACE_SHARED = 3,
  ADDRESS_SPACE_CONST = 4,
  ADDRESS_SPACE_LOCAL = 5
};
} // namespace NVPTXAS

inline Function *getOrInsertDeclaration(Module *M, Intrinsic::ID ID) {
  return Intrinsic::getDeclaration(M, ID);
}
inline Intrinsic::ID lookupIntrinsicID(StringRef Name) { return Function::lookupIntrinsicID(Name); }
using CmpPredicate = CmpInst::Predicate;
using VariableOffsets = MapVector<Value *, APInt>;

inline Triple tripleOf(const Module &M) { return Triple(M.getTargetTriple()); }
inline bool mayBeCaptured(const Value *V) { return PointerMayBeCaptured(V, true, true); }
inline Instruction *placeOf(Instruction *I) { return I; }
inline Type *getLoadStoreType(const Value *I) {
  return llvm::getLoadStoreType(const_cast<Value *>(I));
}

/// Replaces \p G itself, since a variable can't change its type.
inline void replaceInitializer(GlobalVariable &G, Constant *C) {
  auto *New = new GlobalVariable(*G.getParent(), C->getType(), G.isConstant(), G.getLinkage(), C);
  New->copyAttributesFrom(&G);
  New->takeName(&G);
  G.replaceAllUsesWith(New);
  G.eraseFromParent();
}

} // namespace adpass

#endif

namespace adpass {

/// LLVM 19's builder takes flags only from another instruction.
inline Value *createBinary(IRBuilderBase &B, Instruction::BinaryOps Op, Value *X, Value *Y,
                           FastMathFlags Flags) {
  const IRBuilderBase::FastMathFlagGuard Guard(B);
  B.setFastMathFlags(Flags);
  return B.CreateBinOp(Op, X, Y);
}

// LLVM 19's sets take no ranges.
template <typename Set, typename Range> void insertAll(Set &Into, Range &&Items) {
  Into.insert(adl_begin(Items), adl_end(Items));
}
template <typename Set, typename Range> Set setOf(Range &&Items) {
  return Set(adl_begin(Items), adl_end(Items));
}

} // namespace adpass
