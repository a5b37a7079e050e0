#include "prepare/Bodies.h"

#include "rules/CudaLibrary.h"
#include "support/Bitcode.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

// Defined by the build, from the runtime's folders of bodies.
extern const unsigned char HostBodies[], DeviceBodies[], BlasBodies[], OpenMpiBodies[],
    MpichBodies[];
extern const size_t HostBodiesSize, DeviceBodiesSize, BlasBodiesSize, OpenMpiBodiesSize,
    MpichBodiesSize;

static constexpr StringLiteral Prefix = "__adpass_body_";
/// Marks a call that a body makes to the library itself.
static constexpr StringLiteral AsWritten = "adpass.as-written";
static constexpr StringLiteral StatesMaps = "adpass.states-maps";

static MemoryBufferRef bitcode(const unsigned char *Bytes, size_t Size) {
  return {toStringRef(ArrayRef(Bytes, Size)), "adpass-bodies"};
}

static std::string typeOf(const Function &F) {
  std::string Text;
  raw_string_ostream(Text) << *F.getFunctionType();
  return Text;
}

namespace {
/// Some of the host's bodies.
struct Set {
  Set(MemoryBufferRef Bitcode, bool HasMaps) : Bitcode(Bitcode), HasMaps(HasMaps) {
    LLVMContext Ctx;
    const std::unique_ptr<Module> Bodies = cantFail(getLazyBitcodeModule(Bitcode, Ctx));
    for (const Function &F : *Bodies)
      if (StringRef Name = F.getName(); Name.consume_front(Prefix))
        Types[Name] = typeOf(F);
  }

  /// How many functions of \p M it has a body for, of the very same type.
  size_t fit(const Module &M) const {
    return count_if(M, [&](const Function &F) {
      return Types.contains(F.getName()) && Types.lookup(F.getName()) == typeOf(F);
    });
  }

  MemoryBufferRef Bitcode;
  bool HasMaps;
  StringMap<std::string> Types;
};
} // namespace

static auto setsWith(StringRef Name) {
  static const Set All[] = {{bitcode(HostBodies, HostBodiesSize), false},
                            {bitcode(BlasBodies, BlasBodiesSize), true},
                            {bitcode(OpenMpiBodies, OpenMpiBodiesSize), true},
                            {bitcode(MpichBodies, MpichBodiesSize), true}};
  return make_filter_range(All, [Name](const Set &S) { return S.Types.contains(Name); });
}

bool hasBody(StringRef Name) { return !setsWith(Name).empty(); }

bool statesMaps(const Function &F) { return F.hasFnAttribute(StatesMaps); }

void eraseUnusedBodies(Module &M) {
  auto IsUnused = [](Function *F) { return statesMaps(*F) && F->use_empty(); };
  while (true) {
    const auto Unused = to_vector(make_filter_range(make_pointer_range(M), IsUnused));
    if (Unused.empty())
      return;
    eraseFunctions(Unused);
  }
}

static void link(Function &Caller, MemoryBufferRef Bitcode, bool HasMaps) {
  Module &M = *Caller.getParent();
  SmallPtrSet<const Function *, 32> Old;
  for (const Function &F : M)
    if (!F.isDeclaration())
      Old.insert(&F);
  if (Error E = linkBitcode(M, Bitcode))
    M.getContext().emitError("ADPass: the body of a library function: " + toString(std::move(E)));
  for (Function &Added : M) {
    if (Added.isDeclaration() || Old.contains(&Added))
      continue;
    for (const StringRef Target : {"target-cpu", "target-features", "tune-cpu"})
      if (Caller.hasFnAttribute(Target))
        Added.addFnAttr(Caller.getFnAttribute(Target));
    // The library calls of a map are differentiated in their turn, by an outer request.
    if (HasMaps) {
      Added.addFnAttr(StatesMaps);
      continue;
    }
    for (Instruction &I : instructions(Added))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && hasBody(Call->getCalledOperand()->getName()))
        Call->addFnAttr(Attribute::get(M.getContext(), AsWritten));
  }
}

void linkBodies(Function &Caller) { link(Caller, bitcode(DeviceBodies, DeviceBodiesSize), false); }

static Function *bodyOf(Function &Declared, Function &Caller) {
  Module &M = *Declared.getParent();
  const std::string Name = (Prefix + Declared.getName()).str();
  if (!M.getFunction(Name)) {
    // The two families of MPI have the same names, and handles of different types.
    const Set *Best = nullptr;
    for (const Set &S : setsWith(Declared.getName()))
      Best = !Best || S.fit(M) > Best->fit(M) ? &S : Best;
    M.getOrInsertFunction(Name, Declared.getFunctionType());
    link(Caller, Best->Bitcode, Best->HasMaps);
  }
  return M.getFunction(Name);
}

/// CUDA's functions are known by name, even in a program that has stand-ins for them.
static bool isFromLibrary(const Function &F) {
  return F.isDeclaration() || (isCudaName(F.getName()) && !F.hasLocalLinkage());
}

/// Whether \p Call is to a Fortran routine, and differs from its \p Body only as C's declarations
/// of those do: by the lengths of its strings, or by a result that isn't there.
static bool fitsFortran(const CallBase &Call, const Function &Body) {
  return Body.getName().ends_with("_") && Call.arg_size() >= Body.arg_size() &&
         (Call.use_empty() || Call.getType() == Body.getReturnType()) &&
         all_of(Call.args(), [&](const Use &Arg) {
           return Arg->getType()->isPointerTy() == (Arg.getOperandNo() < Body.arg_size());
         });
}

void supplyBodies(Function &F) {
  if (isDevice(*F.getParent()))
    return;
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    auto *Call = dyn_cast<CallBase>(I);
    Function *Callee = Call ? calleeOf(*Call) : nullptr;
    if (!Callee || !isFromLibrary(*Callee) || !hasBody(Callee->getName()) ||
        Call->hasFnAttr(AsWritten))
      continue;
    Function *Body = bodyOf(*Callee, F);
    if (Body->getFunctionType() == Call->getFunctionType()) {
      Call->setCalledFunction(Body);
    } else if (fitsFortran(*Call, *Body)) {
      const SmallVector<Value *> Args(Call->arg_begin(), Call->arg_begin() + Body->arg_size());
      CallBase *Fitted = createCallLike(*Call, Body, Args);
      if (!Call->use_empty())
        Call->replaceAllUsesWith(Fitted);
      Call->eraseFromParent();
    }
  }
}

} // namespace adpass
