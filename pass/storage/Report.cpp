#include "storage/Report.h"

#include "storage/Checkpoints.h"
#include "llvm/IR/DebugInfoMetadata.h"

namespace adpass {

static std::string bytes(uint64_t Count) {
  return std::to_string(Count) + (Count == 1 ? " byte" : " bytes");
}

static void tellOfLoop(const LoopPair &L, Remarks &Said, StringRef Name, const Twine &Text) {
  const Instruction &Branch = *L.Latch->getTerminator();
  const MDNode *Hints = Branch.getMetadata(LLVMContext::MD_loop);
  const auto *Start =
      Hints && Hints->getNumOperands() > 1 ? dyn_cast<DILocation>(Hints->getOperand(1)) : nullptr;
  Said.tell(Start ? Start : Branch.getDebugLoc().get(), *L.Header, Name, "this loop " + Text);
}

void reportReplay(const Slice &Body, Remarks &Said) {
  const Schedule Plan(Body);
  if (!Plan.StateBytes)
    return tellOfLoop(Body.L, Said, "Replayed", "stores nothing; each trip is recomputed");
  tellOfLoop(Body.L, Said, "Checkpointed",
             "is recomputed from checkpoints: " + Twine(Plan.Slots + Plan.Stretch) + " states of " +
                 bytes(Plan.StateBytes) + " on the stack");
}

void reportFrame(const LoopPair *L, ArrayRef<Value *> Demanded, ArrayRef<Value *> Stored,
                 Remarks &Said) {
  uint64_t Total = 0;
  for (const Value *V : Stored)
    if (const auto *I = dyn_cast<Instruction>(V)) {
      const uint64_t Bytes = sizeOf(I->getType(), I->getDataLayout());
      Total += Bytes;
      Said.tell(*I, "Stored", "this value is stored on the tape, in " + bytes(Bytes));
    }
  const SmallPtrSet<Value *, 16> Kept(from_range, Stored);
  for (Value *V : Demanded)
    if (auto *I = dyn_cast<Instruction>(V);
        I && !Kept.contains(V) && I->getType()->isFPOrFPVectorTy())
      Said.tell(*I, "Recomputed",
                isa<LoadInst>(I) ? "this value is loaded again" : "this value is recomputed");
  if (L)
    tellOfLoop(*L, Said, "Taped",
               Total ? "stores " + bytes(Total) + " a trip on the tape" : "stores nothing");
}

} // namespace adpass
