// The names of the interface, and how to see them in unoptimised IR.
#pragma once

#include "requests/Request.h"

namespace adpass {

/// Whether \p Name contains `__ad_WORD`, in either spelling.
bool mentions(StringRef Name, StringRef Word);

/// Whether \p F is one of the interface's intrinsics, supported or not.
bool isIntrinsic(const Function &F);
/// What \p Intrinsic asks for, if it is supported.
std::optional<std::pair<Mode, Half>> modeOf(const Function &Intrinsic);

/// What to write in place of an intrinsic, a marker or a registration that only Enzyme has; or "".
StringRef adviceFor(const GlobalValue &G);
/// The error for such a name.
std::string refusalOf(const GlobalValue &G);

/// Looks through casts and through local variables that are assigned once.
Value *origin(Value *V);

/// The marker variable that \p V is the value or the address of, or null.
GlobalVariable *markerVariable(Value *V);
std::optional<Marker> markerOf(Value *V);

/// The function that \p V is known to point to, or null.
Function *knownFunction(Value *V);

} // namespace adpass
