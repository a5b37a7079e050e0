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

static bool isRegistration(StringRef Name) {
  return any_of(ArrayRef<StringRef>{"register_", "inactive", "function_like", "allocation_like"},
                [&](StringRef Word) { return mentions(Name, Word); });
}

static StringRef enrolMaths(Function &F, StringRef Name) {
  F.addFnAttr(MathsName, Name);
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
static StringRef enrolAllocator(Function &F, ArrayRef<Constant *> Entries) {
  using namespace PatternMatch;
  uint64_t Size = 0;
  if (Entries.size() == 4 && F.getReturnType()->isPointerTy() &&
      (Entries[1]->isNullValue() || match(Entries[1], m_IntToPtr(m_ConstantInt(Size)))) &&
      setParam(&F, Size, Type::IntegerTyID, Bytes))
    for (auto [I, Argument] : enumerate(to_vector(split(textAt(Entries[2]), ','))))
      if (Argument.trim() == "-1" && setParam(Entries[3], I, Type::PointerTyID, Dest))
        return "";
  return "must hold an allocator, the index of its size, the deallocator's arguments such as "
         "\"-1\", and the deallocator";
}

StringRef Registrations::enrol(StringRef Name, ArrayRef<Constant *> Entries) {
  SmallVector<Function *> Functions;
  for (Constant *Entry : Entries)
    if (auto *F = dyn_cast<Function>(Entry))
      Marked.emplace_back(Functions.emplace_back(F));
  if (auto *G = dyn_cast<GlobalVariable>(Entries[0]); G && mentions(Name, "inactive")) {
    G->setMetadata(Detached, MDNode::get(M.getContext(), {}));
    Marked.emplace_back(G);
    return "";
  }
  auto *F = dyn_cast<Function>(Entries[0]);
  if (!F)
    return "must be initialised with constant addresses, that of a function first";
  auto AddRule = [&](StringRef Kind, size_t Parts, StringRef Problem) {
    if (Functions.size() != 1 + Parts || Entries.size() != 1 + Parts)
      return Problem;
    const ArrayRef<Function *> Rule = ArrayRef(Functions).drop_front();
    if (F->hasMetadata(Kind) && !equal(ruleOf(*F, Kind), Rule))
      return StringRef("gives a second rule to one function");
    setRule(*F, Kind, Rule);
    return StringRef();
  };
  if (mentions(Name, "register_derivative"))
    return AddRule(ForwardRule, 1, "must hold a function and its forward rule");
  if (mentions(Name, "register_gradient"))
    return AddRule(ReverseRule, 2, "must hold a function, its augmented form and its reverse");
  if (mentions(Name, "register_substitute"))
    return AddRule(Substitute, 1, "must hold two functions");
  if (mentions(Name, "function_like"))
    return enrolMaths(*F, Entries.size() > 1 ? textAt(Entries[1]) : Name.split('=').second);
  if (mentions(Name, "allocation_like"))
    return enrolAllocator(*F, Entries);
  if (mentions(Name, "inactive") || mentions(Name, "detail_frozen"))
    F->addFnAttr(Detached, mentions(Name, "inactive") ? Always : Once);
  else if (mentions(Name, "detail_refused"))
    F->addFnAttr(LibraryParams);
  else if (mentions(Name, "detail_reads"))
    F->addFnAttr(OnlyReads);
  else if (Name.consume_front("__ad_detail_"))
    F->addFnAttr(OperationName, Name);
  else
    return "is not a kind of rule that ADPass knows";
  return "";
}

Registrations::Registrations(Module &M) : M(M) {
  auto Report = [&](const Twine &What, StringRef Problem) {
    if (!Problem.empty())
      M.getContext().emitError("ADPass: " + What + " " + Problem);
  };
  // The host knows a device variable by a stand-in that has no value.
  for (GlobalVariable &G : M.globals())
    if (!G.hasInitializer() || isa<UndefValue>(G.getInitializer()) || !isRegistration(G.getName()))
      continue;
    else if (!adviceFor(G).empty())
      M.getContext().emitError("ADPass: " + refusalOf(G));
    else
      Report(quote(*Variables.emplace_back(&G)),
             enrol(G.getName(), entriesOf(*G.getInitializer())));
  forEachAnnotation(M, [&](StringRef Text, ArrayRef<Constant *> Entries) {
    if (const std::string Name = ("__" + Text).str();
        isRegistration(Name) || Text.starts_with("ad_detail_"))
      Report("the annotation '" + Text + "' of " + quote(*Entries[0]), enrol(Name, Entries));
  });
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
