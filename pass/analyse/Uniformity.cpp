#include "analyse/Uniformity.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

namespace adpass {

unsigned Uniformity::startOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) || (Call && Call->isInlineAsm()))
    return ByLane | Irregularly | ByBlock;
  // threadIdx.y and z are left out, since a row of a block is usually at least half a warp long.
  switch (Call ? Call->getIntrinsicID() : 0) {
  case Intrinsic::nvvm_read_ptx_sreg_tid_x:
  case Intrinsic::nvvm_read_ptx_sreg_laneid:
    return ByLane;
  case Intrinsic::nvvm_read_ptx_sreg_ctaid_x:
  case Intrinsic::nvvm_read_ptx_sreg_ctaid_y:
  case Intrinsic::nvvm_read_ptx_sreg_ctaid_z:
    return ByBlock;
  default:
    return 0;
  }
}

/// Whether \p I may well give the same for neighbouring operands.
static bool scatters(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return !isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand()));
  return I.isIntDivRem() || isa<FPToSIInst, FPToUIInst>(I) ||
         is_contained({Instruction::LShr, Instruction::AShr, Instruction::And}, I.getOpcode());
}

Uniformity::Uniformity(const Module &M) {
  SmallVector<const Value *> Pending;
  auto Add = [&](const Value *V, unsigned New) {
    if (unsigned &Known = Ways[V]; New & ~Known) {
      Known |= New;
      Pending.push_back(V);
    }
  };
  for (const Function &F : M)
    for (const Instruction &I : instructions(F))
      if (const unsigned Start = startOf(I))
        Add(&I, Start);
  while (!Pending.empty()) {
    const Value *V = Pending.pop_back_val();
    const unsigned How = Ways.lookup(V);
    // Once a variable varies, so do the pointers into it, and then what is loaded through those.
    auto WriteThrough = [&](const Value *Pointer) {
      if (const Value *Local = getUnderlyingObject(Pointer); isa<AllocaInst>(Local))
        Add(Local, How);
    };
    for (const Use &U : V->uses()) {
      const auto *I = cast<Instruction>(U.getUser());
      const auto *Call = dyn_cast<CallBase>(I);
      const Function *Callee = Call ? calleeOf(*Call) : nullptr;
      if (const auto *Store = dyn_cast<StoreInst>(I)) {
        WriteThrough(Store->getPointerOperand());
      } else if (const auto *Copy = dyn_cast<MemTransferInst>(I)) {
        WriteThrough(Copy->getDest());
      } else if (isa<ReturnInst>(I)) {
        for (const User *Caller : I->getFunction()->users())
          if (isa<CallBase>(Caller))
            Add(Caller, How);
      } else {
        if (Callee && U.getOperandNo() < Callee->arg_size())
          Add(Callee->getArg(U.getOperandNo()), How);
        Add(I, (How & ByLane) && scatters(*I) ? How | Irregularly : How);
      }
    }
  }
}

runtime::Spread Uniformity::spreadOf(const Value &V) const {
  const unsigned How = Ways.lookup(&V);
  return How & Irregularly ? runtime::Spread::Scattered
         : How & ByLane    ? runtime::Spread::Strided
                           : runtime::Spread::Uniform;
}

} // namespace adpass
