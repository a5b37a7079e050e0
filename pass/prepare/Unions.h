// What the simplifier and the ABI make of unions, on the host.
#pragma once

#include "support/IR.h"

namespace adpass {

bool isUnion(Type *Ty);
/// A union of that many \p Bytes.
Type *createUnion(LLVMContext &Ctx, uint64_t Bytes);

/// Keeps from SROA, until releaseUnions(), each variable of \p F that has a union which is copied
/// or tagged. SROA would cut a number in two where another member is shorter, and would make a
/// member that isn't there from the bits of the one that is. May be repeated.
void keepUnionsWhole(Function &F);
void releaseUnions(Function &F);

/// Marks the loads of \p F, as the front end left it, that pass a union by value. They have the
/// type of one member, whichever the union holds.
void markCoercedLoads(Function &F);
bool isCoercedLoad(const Value &V);

} // namespace adpass
