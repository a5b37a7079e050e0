// The rest of Enzyme's interface: the names that are refused, and the flags that are accepted.

#include "requests/Names.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

namespace adpass {

StringRef adviceFor(const GlobalValue &G) {
  static constexpr std::pair<StringLiteral, StringLiteral> Table[] = {
      {"__enzyme_fwdsplit __enzyme_register_splitderivative",
       "use __enzyme_fwddiff, and rules for that"},
      {"__enzyme_augmentsize enzyme_allocated enzyme_tape",
       "a tape owns its memory, so pass on the pointer that __enzyme_augmentfwd returns"},
      {"enzyme_nofree", "the reverse half frees its tape, so use enzyme_width for several seeds"},
      {"__enzyme_virtualreverse",
       "virtual calls need no preparation, so give the shadow object its primal's class"},
      {"__enzyme_batch enzyme_vector enzyme_scalar enzyme_buffer", "write a loop"},
      {"__enzyme_todense", "use ad::sparse_jacobian or ad::sparse_hessian"},
      {"__enzyme_double __enzyme_float __enzyme_integer __enzyme_pointer",
       "types are inferred, so remove the call"},
      {"__enzyme_ignore_derivatives", "use ad_stop_gradient or ad::stop_gradient"},
      {"__enzyme_truncate __enzyme_expand __enzyme_error_estimate __enzyme_likelihood "
       "__enzyme_trace __enzyme_condition __enzyme_sample __enzyme_observe",
       "ADPass only differentiates"},
      {"__enzyme_iter", "loops need no help, so remove the call"},
      {"enzyme_byref enzyme_interleave", "follow each argument with its own shadow"}};
  const StringRef Symbol = G.getName();
  if (!Symbol.contains("enzyme_"))
    return "";
  // A marker goes by its whole name, and the others may have a suffix.
  for (auto [Names, Advice] : Table)
    for (const StringRef Name : split(Names, ' '))
      if (Name.starts_with("__") ? Symbol.contains(Name)
                                 : G.getValueType()->isIntegerTy(32) && Symbol.ends_with(Name))
        return Advice;
  return "";
}

std::string refusalOf(const GlobalValue &G) {
  return (quote(G) + " is not supported; " + adviceFor(G)).str();
}

/// These tune Enzyme's analyses and caches, and none changes what a derivative is.
[[maybe_unused]] static const auto IgnoredFlags = [] {
  static constexpr StringLiteral Names =
      "enzyme-inline enzyme-inline-count enzyme-preopt enzyme-postopt enzyme-attributor "
      "enzyme-loose-types enzyme-strict-aliasing enzyme-type-warning enzyme-max-type-offset "
      "enzyme-max-type-depth enzyme-max-int-offset enzyme-cache-always enzyme-cache-never "
      "enzyme-zero-cache enzyme-max-cache enzyme-mincut-cache enzyme-loop-invariant-cache "
      "enzyme-rematerialize enzyme-runtime-activity enzyme-global-activity enzyme-lower-globals "
      "enzyme-strong-zero enzyme-print-activity enzyme-print-type enzyme-print-perf";
  std::vector<std::unique_ptr<cl::opt<std::string>>> Flags;
  for (const StringRef Name : split(Names, ' '))
    Flags.push_back(std::make_unique<cl::opt<std::string>>(Name, cl::ValueOptional, cl::Hidden));
  return Flags;
}();

} // namespace adpass
