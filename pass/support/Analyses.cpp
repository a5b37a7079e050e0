#include "support/Analyses.h"

#include "llvm/Analysis/ValueTracking.h"

namespace adpass {

bool mayAliasAcrossTrips(AAResults &AA, const MemoryLocation &A, const MemoryLocation &B) {
  BatchAAResults Batch(AA);
  Batch.enableCrossIterationMode();
  if (Batch.alias(A, B) != AliasResult::NoAlias)
    return true;
  if (!ComparesPhisWithinTrip || (!isa<PHINode>(getUnderlyingObject(A.Ptr, 0)) &&
                                  !isa<PHINode>(getUnderlyingObject(B.Ptr, 0))))
    return false;
  SmallVector<const Value *> OfA, OfB;
  getUnderlyingObjects(A.Ptr, OfA, nullptr, 0);
  getUnderlyingObjects(B.Ptr, OfB, nullptr, 0);
  for (const Value *X : OfA)
    for (const Value *Y : OfB)
      if (Batch.alias(MemoryLocation::getBeforeOrAfter(X, A.AATags),
                      MemoryLocation::getBeforeOrAfter(Y, B.AATags)) != AliasResult::NoAlias)
        return true;
  return false;
}

} // namespace adpass
