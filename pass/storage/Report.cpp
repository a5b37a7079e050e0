#include "storage/Report.h"

#include "storage/Checkpoints.h"
#include "support/Launch.h"
#include "support/Operations.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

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

void reportAllowance(const LoopPair &L, uint64_t Bytes, Remarks &Said) {
  tellOfLoop(L, Said, "Checkpointed",
             "is recomputed from checkpoints once it has stored " + bytes(Bytes));
}

void reportObstacle(const LoopPair &L, bool Budget, Remarks &Said) {
  const Instruction &At = *L.Obstacle;
  const auto *Call = dyn_cast<CallBase>(&At);
  const std::string Why =
      At.isEHPad()          ? "it catches an exception"
      : isa<AllocaInst>(At) ? "it takes stack memory that outlasts a trip"
      : Call && calleeOf(*Call) && !isa<MemIntrinsic>(At) && !isRuntimeCall(At, "")
          ? "its call of " + quote(*calleeOf(*Call)) + " can't be replayed"
      : Launch::of(At) || isRuntimeCall(At, "launch_")
          ? "it launches an unmarked kernel, or calls unknown code between launches"
          : "it uses memory that unknown code may change or free";
  if (Budget)
    Said.warn(At, "the loop around this may exceed the memory budget, since " + Why);
  tellOfLoop(L, Said, "NotCheckpointed", "can't be checkpointed, since " + Why);
}

void reportSnapshot(const Instruction &Load, Remarks &Said) {
  Said.tell(Load, "Copied", "this value is read from a copy on the tape, made before its loop");
}

void reportFrame(const LoopPair *L, ArrayRef<Value *> Demanded, ArrayRef<Value *> Stored,
                 uint64_t Total, Remarks &Said) {
  for (const Value *V : Stored)
    if (const auto *I = dyn_cast<Instruction>(V))
      Said.tell(*I, "Stored",
                "this value is stored on the tape, in " +
                    bytes(sizeOf(I->getType(), I->getDataLayout())));
  const auto Kept = setOf<SmallPtrSet<Value *, 16>>(Stored);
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
