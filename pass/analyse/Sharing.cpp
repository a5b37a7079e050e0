#include "analyse/Sharing.h"

#include "rules/Library.h"
#include "support/Teams.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

Sharing::Sharing(const Program &P, const PointsTo &Pointers)
    : Pointers(Pointers), InTeams(functionsInTeams(P.Functions)) {
  if (InTeams.empty())
    return;
  auto Add = [&](const Places &Targets) {
    for (const Place &At : Targets)
      Shared.insert(At.Obj);
  };
  // An address that may be shared is treated so, and then so must all that it may be.
  DenseMap<const Object *, SmallVector<const Value *>> Addresses;
  for (Function *F : InTeams) {
    for (const Argument &Arg : F->args())
      Add(isTeam(F) ? Pointers.targets(&Arg) : Places());
    for (const Instruction &I : instructions(F))
      if (const LibraryCall *Known = findLibraryCall(I); Known && Known->Does == Role::Broadcast)
        Add(Pointers.targets(&I));
      else if (const Value *Address = getLoadStorePointerOperand(&I))
        for (const Place &At : Pointers.targets(Address))
          Addresses[At.Obj].push_back(Address);
  }
  for (const Object &Obj : Pointers.objects())
    if (Obj.Kind != Object::Register && (!Obj.isLocal() || Obj.Escapes))
      Shared.insert(&Obj);
  for (size_t Next = 0; Next < Shared.size(); ++Next) {
    for (const Object::Field &Field : Shared[Next]->Pointers)
      Add(Field.Targets);
    for (const Value *Address : Addresses.lookup(Shared[Next]))
      Add(Pointers.targets(Address));
  }
}

bool Sharing::isShared(Function &F, const Value &Pointer) const {
  return isInTeam(F) && any_of(Pointers.targets(&Pointer),
                               [&](const Place &At) { return Shared.contains(At.Obj); });
}

} // namespace adpass
