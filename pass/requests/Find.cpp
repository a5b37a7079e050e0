#include "requests/Names.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

bool hasRequests(const Module &M) { return any_of(M, isIntrinsic); }

bool isRequest(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *F = Call ? calleeOf(*Call) : nullptr;
  return F && isIntrinsic(*F);
}

static void visitUsersFirst(Function &F, DenseSet<Function *> &Seen,
                            function_ref<void(Function &)> Serve) {
  if (!Seen.insert(&F).second)
    return;
  SmallVector<WeakVH> Users;
  for (User *U : F.users())
    if (auto *I = dyn_cast<Instruction>(U))
      Users.push_back(I->getFunction());
  for (Value *User : Users)
    if (User)
      visitUsersFirst(*cast<Function>(User), Seen, Serve);
  // The functions of a derivative are erased together.
  if (F.isDefTriviallyDead() && !isKernel(F) && !F.getName().starts_with("adpass.")) {
    Seen.erase(&F);
    F.eraseFromParent();
  } else {
    Serve(F);
  }
}

void forEachRequester(Module &M, function_ref<void(Function &)> Serve) {
  SmallVector<WeakVH> Requesters;
  for (Function &F : M) {
    if (isIntrinsic(F) && F.hasAddressTaken(nullptr, false, true, true, false, true))
      M.getContext().emitError("ADPass: " + quote(F) + " has no address; call it directly");
    if (any_of(instructions(F), isRequest))
      Requesters.push_back(&F);
  }
  DenseSet<Function *> Seen;
  for (Value *F : Requesters)
    if (F)
      visitUsersFirst(*cast<Function>(F), Seen, Serve);
}

} // namespace adpass
