// The annotation `ad_WORD` with some arguments means what a global `__ad_WORD` does that holds the
// annotated address and then those. The words that start with `detail_` serve the C++ header.

#include "requests/Registrations.h"

#include "requests/Names.h"
#include "rules/Custom.h"
#include "rules/Library.h"
#include "rules/Math.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace adpass {

static constexpr StringLiteral Annotations = "llvm.global.annotations";
/// An attribute that lists those which keepForLinker() has added.
static constexpr StringLiteral Shielded = "adpass.shielded";

static constexpr StringLiteral SecondRule = "gives a second rule to one function";

static SmallVector<Constant *> entriesOf(Constant &Table) {
  if (!isa<ConstantAggregate>(Table))
    return {cast<Constant>(Table.stripPointerCastsAndAliases())};
  return map_to_vector(Table.operand_values(), [](Value *Entry) {
    return cast<Constant>(Entry->stripPointerCastsAndAliases());
  });
}

static StringRef textAt(const Value *Address) {
  StringRef Text;
  getConstantStringInfo(Address, Text);
  return Text;
}

void forEachAnnotation(Module &M, function_ref<void(StringRef, ArrayRef<Constant *>)> Visit) {
  GlobalVariable *List = M.getNamedGlobal(Annotations);
  if (!List)
    return;
  for (Constant *Annotation : entriesOf(*List->getInitializer())) {
    const SmallVector<Constant *> Fields = entriesOf(*Annotation);
    SmallVector<Constant *> Entries{Fields.front()};
    if (auto *Arguments = dyn_cast<GlobalVariable>(Fields.back()))
      append_range(Entries, entriesOf(*Arguments->getInitializer()));
    if (Fields.size() > 1)
      Visit(textAt(Fields[1]), Entries);
  }
}

using Entries = ArrayRef<Constant *>;

static StringRef enrolMaths(Function &F, StringRef Name, Entries Rest) {
  F.addFnAttr(MathsName, Rest.empty() ? Name.split('=').second : textAt(Rest[0]));
  CallInst *Trial = CallInst::Create(&F, SmallVector<Value *>(make_pointer_range(F.args())));
  const bool Known = findMathRule(*Trial);
  Trial->deleteValue();
  return Known ? "" : "must hold a function, and the name of a maths function with its parameters";
}

/// Makes \p Which the meaning of parameter \p Index of \p F, if it has one of that \p Kind.
static bool setParam(Constant *F, uint64_t Index, Type::TypeID Kind, Param Which) {
  auto *Known = dyn_cast<Function>(F);
  if (!Known || Index >= std::min<size_t>(Known->arg_size(), MaxLibraryParams) ||
      Known->getArg(Index)->getType()->getTypeID() != Kind)
    return false;
  Known->addFnAttr(LibraryParams, std::string(Index, '-') + static_cast<char>(Which));
  return true;
}

/// Of the deallocator's arguments, -1 stands for the pointer. The program's own calls give the
/// rest.
static StringRef enrolAllocator(Function &F, StringRef, Entries Rest) {
  using namespace PatternMatch;
  uint64_t Size = 0;
  if (Rest.size() == 3 && F.getReturnType()->isPointerTy() &&
      (Rest[0]->isNullValue() || match(Rest[0], m_IntToPtr(m_ConstantInt(Size)))) &&
      setParam(&F, Size, Type::IntegerTyID, Bytes))
    for (auto [I, Argument] : enumerate(to_vector(split(textAt(Rest[1]), ','))))
      if (Argument.trim() == "-1" && setParam(Rest[2], I, Type::PointerTyID, Dest))
        return "";
  return "must hold an allocator, the index of its size, the deallocator's arguments such as "
         "\"-1\", and the deallocator";
}

template <const StringLiteral &Kind, size_t Parts>
static StringRef enrolRule(Function &F, StringRef, Entries Rest) {
  if (Rest.size() != Parts || !all_of(Rest, IsaPred<Function>))
    return Parts == 1 ? "must hold a function and its rule"
                      : "must hold a function, its augmented form and its reverse";
  const auto Rule = map_to_vector(Rest, [](Constant *Part) { return cast<Function>(Part); });
  if (F.hasMetadata(Kind) && !equal(ruleOf(F, Kind), Rule))
    return SecondRule;
  setRule(F, Kind, Rule);
  return "";
}

namespace {
/// A kind of registration either gives each of its entries an attribute, or has a function that
/// returns what is wrong with them, or "".
struct Kind {
  StringRef Word, Attribute, Value = "";
  StringRef (*Enrol)(Function &F, StringRef Name, Entries Rest) = nullptr;
};
} // namespace

static const Kind Kinds[] = {{"register_derivative", "", "", enrolRule<ForwardRule, 1>},
                             {"register_gradient", "", "", enrolRule<ReverseRule, 2>},
                             {"register_substitute", "", "", enrolRule<Substitute, 1>},
                             {"function_like", "", "", enrolMaths},
                             {"allocation_like", "", "", enrolAllocator},
                             {"inactive", Detached, Always},
                             {"detail_frozen", Detached, Once},
                             {"detail_given", OperationName, "given"},
                             {"detail_tangent", OperationName, "tangent"},
                             {"detail_ruled", OperationName, "ruled"},
                             {"detail_reads", OnlyReads},
                             {"detail_refused", Refused}};

StringRef Registrations::enrol(StringRef Name, Entries All) {
  const Kind *Is = find_if(Kinds, [&](const Kind &K) { return mentions(Name, K.Word); });
  if (Is == std::end(Kinds))
    return mentions(Name, "register_") ? "is not a kind of rule that ADPass knows" : "";
  copy_if(All, std::back_inserter(Marked), IsaPred<Function>);
  for (Constant *Entry : All)
    if (auto *G = dyn_cast<GlobalVariable>(Entry); G && Is->Value == Always) {
      G->setMetadata(Detached, MDNode::get(M.getContext(), {}));
      Marked.emplace_back(G);
    } else if (auto *F = dyn_cast<Function>(Entry); !F) {
      return "must be initialised with constant addresses, that of a function first";
    } else if (Is->Enrol) {
      return Is->Enrol(*F, Name, All.drop_front());
    } else {
      F->addFnAttr(Is->Attribute, Is->Value);
    }
  return "";
}

bool isRegistration(const GlobalVariable &G) {
  // The host knows a device variable by a stand-in that has no value.
  return G.hasInitializer() && !isa<UndefValue>(G.getInitializer()) && G.getName().contains("__") &&
         (mentions(G.getName(), "register_") ||
          any_of(Kinds, [&](const Kind &K) { return mentions(G.getName(), K.Word); }));
}

Registrations::Registrations(Module &M, bool MayBeLinked) : M(M) {
  auto Report = [&](const Twine &What, StringRef Problem) {
    // Each file of a linked program has its own copy of a rule in a header.
    if (!Problem.empty() && !(MayBeLinked && Problem == SecondRule))
      M.getContext().emitError("ADPass: " + What + " " + Problem);
  };
  for (GlobalVariable &G : make_filter_range(M.globals(), isRegistration)) {
    Variables.push_back(&G);
    if (adviceFor(G).empty())
      Report(quote(G), enrol(G.getName(), entriesOf(*G.getInitializer())));
    else
      M.getContext().emitError("ADPass: " + refusalOf(G));
  }
  forEachAnnotation(M, [&](StringRef Text, Entries All) {
    Report("the annotation '" + Text + "' of " + quote(*All[0]), enrol(("__" + Text).str(), All));
  });
}

void Registrations::warnIfInlined() const {
  for (Value *V : Marked) {
    // A front end starts by giving each parameter a variable.
    const auto *F = dyn_cast_or_null<Function>(V);
    if (F && (hasRule(*F) || F->hasFnAttribute(Detached)) && !F->isDeclaration() &&
        !F->arg_empty() && !F->hasFnAttribute(Attribute::NoInline) &&
        !isa<AllocaInst>(F->front().front()))
      M.getContext().diagnose(DiagnosticInfoUnsupported(
          *F,
          "ADPass: " + quote(*F) +
              " was optimised before the plugin saw it, and calls that were inlined "
              "have lost its rule; declare it noinline, or use -fpass-plugin",
          {}, DS_Warning));
  }
}

void Registrations::keepForLinker() {
  for (GlobalVariable *G : Variables) {
    G->setComdat(nullptr);
    G->setLinkage(GlobalValue::InternalLinkage);
    appendToCompilerUsed(M, G);
  }
  for (Value *V : Marked) {
    auto *F = dyn_cast_or_null<Function>(V);
    if (!F || F->isDeclaration() || F->hasOptNone() || F->hasFnAttribute(Shielded))
      continue;
    rememberSignature(*F);
    F->addFnAttr(Shielded, F->hasFnAttribute(Attribute::NoInline) ? "optnone" : "optnone noinline");
    for (const auto Clashing : {Attribute::AlwaysInline, Attribute::MinSize,
                                Attribute::OptimizeForSize, Attribute::OptimizeForDebugging})
      F->removeFnAttr(Clashing);
    F->addFnAttr(Attribute::NoInline);
    F->addFnAttr(Attribute::OptimizeNone);
  }
}

/// The header's annotations would keep alive the functions that it makes for rules.
static void dropHeaderAnnotations(Module &M) {
  GlobalVariable *List = M.getNamedGlobal(Annotations);
  auto *Old = List ? dyn_cast<ConstantArray>(List->getInitializer()) : nullptr;
  if (!Old)
    return;
  SmallVector<Constant *> Kept = entriesOf(*Old);
  erase_if(Kept, [](Constant *Annotation) {
    const StringRef Text = textAt(Annotation->getOperand(1)->stripPointerCasts());
    return Text.starts_with("ad_detail_") || Text.starts_with("ad_register_");
  });
  replaceInitializer(
      *List,
      ConstantArray::get(ArrayType::get(Old->getType()->getElementType(), Kept.size()), Kept));
}

void Registrations::retire() {
  for (Value *V : Marked)
    if (auto *F = dyn_cast_or_null<Function>(V)) {
      for (const StringRef Kind : {ForwardRule, ReverseRule, Substitute})
        F->setMetadata(Kind, nullptr);
      for (const StringRef Added : split(F->getFnAttribute(Shielded).getValueAsString(), ' '))
        if (!Added.empty())
          F->removeFnAttr(Attribute::getAttrKindFromName(Added));
    }
  dropHeaderAnnotations(M);
  // The host looks up each variable of a device by its name.
  if (isDevice(M))
    return;
  removeFromUsedLists(M, [&](Constant *C) { return is_contained(Variables, C); });
  for (GlobalVariable *G : Variables) {
    G->removeDeadConstantUsers();
    if (G->use_empty())
      G->eraseFromParent();
  }
}

} // namespace adpass
