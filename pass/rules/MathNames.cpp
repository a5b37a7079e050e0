#include "rules/MathNames.h"

#include "rules/Custom.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"

namespace adpass {

static constexpr StringLiteral RuntimePrefix = "__adpass_";

/// C's suffix for \p Ty, and then those of the `_FloatN` types that are the same.
static SmallVector<StringRef, 3> suffixes(const Type &Ty) {
  if (Ty.isFloatTy())
    return {"f", "f32"};
  if (Ty.isDoubleTy())
    return {"", "f64", "f32x"};
  return {"l", "f64x"};
}

/// On x86, a quad is not a long double.
static bool isExtraQuad(const Module &M, const Type &Ty) {
  return Ty.isFP128Ty() && tripleOf(M).isX86();
}

/// `fma.rn.ftz.sat.f` is `fma.sat`. Only the modifiers that change a derivative are kept.
static MathName readNvvm(StringRef Symbol) {
  static constexpr StringLiteral Neutral[] = {"rn",  "rz", "rm", "rp",  "approx", "full",
                                              "ftz", "f",  "d",  "f16", "bf16",   "nan"};
  SmallVector<StringRef> Parts(split(Symbol, '.'));
  const bool Fast = is_contained(Parts, "approx") || is_contained(Parts, "full");
  erase_if(Parts, [](StringRef Part) { return is_contained(Neutral, Part); });
  return {{StringRef(join(Parts, "."))}, /*Reserved=*/true, Fast};
}

/// libdevice marks a float with an f at the end (`fmaf_rn`), or in some other way (`fadd_rn`).
static MathName readLibdevice(StringRef Symbol) {
  const bool Fast = Symbol.consume_front("fast_");
  for (StringRef Mode : {"_rn", "_rz", "_ru", "_rd", "_ieee"})
    Symbol.consume_back(Mode);
  return {{Symbol.drop_back(Symbol.ends_with("f")), Symbol}, /*Reserved=*/true, Fast};
}

/// The suffix must be the one for \p Ty: `double logl(double)` is not the library's.
static MathName readLibm(StringRef Symbol, const Type &Ty) {
  if (StringRef Inner = Symbol; Inner.consume_front("__") && Inner.consume_back("_finite"))
    Symbol = Inner;
  const StringRef Reentrant = Symbol.consume_back("_r") ? "_r" : "";
  MathName Name;
  for (StringRef Suffix : suffixes(Ty))
    if (Symbol.ends_with(Suffix))
      Name.Readings.push_back({Symbol.drop_back(Suffix.size()), Reentrant});
  return Name;
}

static MathName read(const Function &F, const Type &Ty) {
  if (const Attribute Given = F.getFnAttribute(MathsName); Given.isValid())
    return {{Given.getValueAsString()}};
  StringRef Symbol = F.getIntrinsicID() ? Intrinsic::getBaseName(F.getIntrinsicID()) : F.getName();
  if (Symbol.consume_front("llvm.nvvm."))
    return readNvvm(Symbol);
  if (Symbol.consume_front("llvm."))
    return {{Symbol}, /*Reserved=*/true};
  if (Symbol.consume_front("__nv_"))
    return readLibdevice(Symbol);
  if (const StringRef Operation = operationName(F); !Operation.empty())
    return {{Operation}, /*Reserved=*/true};
  if (Symbol.consume_front(RuntimePrefix))
    return {readLibm(Symbol, Ty).Readings, /*Reserved=*/true};
  const bool Library = F.isDeclarationForLinker() && !isExtraQuad(*F.getParent(), Ty);
  return Library ? readLibm(Symbol, Ty) : MathName();
}

MathName mathName(const CallBase &Call) {
  const Function *F = calleeOf(Call);
  const Use *Floating =
      find_if(Call.args(), [](const Value *Arg) { return Arg->getType()->isFloatingPointTy(); });
  if (!F || Floating == Call.arg_end())
    return {};
  MathName Name = read(*F, *Floating->get()->getType());
  if (Call.getType()->isStructTy() || std::prev(Call.arg_end())->get()->getType()->isPointerTy())
    for (SmallString<24> &Reading : Name.Readings)
      Reading += '&';
  return Name;
}

std::string mathSymbol(const Module &M, StringRef Name, Type *Ty, bool Fast) {
  static constexpr StringLiteral HaveFastForms[] = {"sin", "cos", "exp", "log", "pow"};
  StringRef Library;
  if (isDevice(M) && !Name.starts_with(RuntimePrefix))
    Library = Fast && Ty->isFloatTy() && is_contained(HaveFastForms, Name) ? "__nv_fast_" : "__nv_";
  return (Library + Name + (isExtraQuad(M, *Ty) ? "f128" : suffixes(*Ty).front())).str();
}

Intrinsic::ID mathIntrinsic(const Module &M, StringRef Name) {
  // NVPTX has instructions for few of them; libdevice has the rest.
  static constexpr Intrinsic::ID OnDevice[] = {Intrinsic::copysign, Intrinsic::fabs,
                                               Intrinsic::fma};
  const Intrinsic::ID ID = lookupIntrinsicID(("llvm." + Name).str());
  return !isDevice(M) || is_contained(OnDevice, ID) ? ID : Intrinsic::not_intrinsic;
}

} // namespace adpass
