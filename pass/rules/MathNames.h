// How the maths libraries spell their functions. The table of rules has one name for each:
//
//   sin        sin, sinf, sinl, sinf32, llvm.sin.f64, __nv_sinf, __nv_fast_sinf,
//              llvm.nvvm.sin.approx.ftz.f
//   fma        fmaf, __nv_fmaf_rz, llvm.nvvm.fma.rn.d
//   lgamma_r&  lgammaf_r, __lgamma_r_finite
//
// An ampersand stands for a second result, through a last pointer or in a returned struct.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/SmallString.h"

namespace adpass {

/// What a callee's symbol says about it.
struct MathName {
  /// The name with a precision's suffix taken off, and then, where that may be wrong, with it left
  /// on. There is none for a function that the program defines.
  SmallVector<SmallString<24>, 2> Readings;
  /// The symbol is LLVM's, libdevice's or ours, so no program can mean anything else by it.
  bool Reserved = false;
  /// It is one of the device's approximate forms.
  bool Fast = false;

  bool is(StringRef Name) const { return is_contained(Readings, Name); }
};

/// Reads the name of what \p Call calls. Only a call with a scalar floating argument has one.
MathName mathName(const CallBase &Call);

/// The symbol of the function \p Name for \p Ty on the target of \p M.
std::string mathSymbol(const Module &M, StringRef Name, Type *Ty, bool Fast);

/// LLVM's intrinsic for the function \p Name, if the target of \p M can compile one.
Intrinsic::ID mathIntrinsic(const Module &M, StringRef Name);

} // namespace adpass
