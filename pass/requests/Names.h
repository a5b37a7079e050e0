// The names of the interface, and how to see them in unoptimised IR.
#pragma once

#include "requests/Request.h"

namespace adpass {

/// Whether \p F is one of the interface's intrinsics, supported or not.
bool isIntrinsic(const Function &F);
std::optional<Mode> modeOf(const Function &Intrinsic);

/// Looks through casts and through local variables that are assigned once.
Value *origin(Value *V);

/// The marker variable that \p V is the value or the address of, or null.
GlobalVariable *markerVariable(Value *V);
std::optional<Marker> markerOf(Value *V);

/// The function that \p V is known to point to, or null.
Function *knownFunction(Value *V);

/// A global through which the program registers a rule of its own, or null.
const GlobalVariable *findRegistration(const Module &M);

} // namespace adpass
