// The rules for calls: to linear functions, to the libraries, and to code that can't be seen.

#include "linearise/Lineariser.h"
#include "ptx/Raise.h"
#include "rules/CudaLibrary.h"
#include "support/Operations.h"
#include "support/Teams.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/AttributeMask.h"

namespace adpass {

/// Calls the same entry point as \p Call, with some operands replaced.
CallInst *Lineariser::repeat(CallBase &Call, ArrayRef<std::pair<Param, Value *>> Operands) {
  SmallVector<OperandBundleDef, 1> Bundles;
  Call.getOperandBundlesAsDefs(Bundles);
  CallInst *Copy = B.CreateCall(Call.getFunctionType(), Call.getCalledOperand(),
                                SmallVector<Value *>(Call.args()), Bundles);
  Copy->setAttributes(Call.getAttributes());
  markRerun(*Copy, markedRerun(Call));
  const LibraryCall &Known = *findLibraryCall(Call);
  for (auto [P, V] : Operands)
    if (Use *U = Known.operand(*Copy, P)) {
      Copy->removeParamAttrs(U->getOperandNo(), AttributeFuncs::getUBImplyingAttributes());
      Copy->removeParamAttr(U->getOperandNo(), Attribute::NonNull);
      U->set(V);
    }
  return Copy;
}

/// Stops the program if a CUDA call fails on the shadows, unless the program is about to learn that
/// it failed on the primal.
Value *Lineariser::checkStatus(CallBase &Primal, CallInst &Shadow) {
  auto Status = [&](Value *V) { return V->getType()->isIntegerTy(32) ? V : B.getInt32(0); };
  return callRuntime(
      B, "check_shadow",
      {Status(&Primal), Status(&Shadow), B.CreateGlobalString(calleeOf(Primal)->getName())});
}

/// \p Bytes, or zero if \p Call has returned a status of failure.
Value *Lineariser::ifSucceeded(CallBase &Call, Value *Bytes) {
  if (!Call.getType()->isIntegerTy())
    return Bytes;
  return B.CreateSelect(B.CreateIsNull(&Call), Bytes, Constant::getNullValue(Bytes->getType()));
}

/// A shadow of zeros for the \p Size bytes at \p Primal, which \p Call has allocated.
Value *Lineariser::allocateShadow(CallBase &Call, Value *Primal, Value *Size) {
  const LibraryCall &Known = *findLibraryCall(Call);
  // realloc uses all the room that the C library gave, which may be more than was asked for.
  const StringRef Name = calleeOf(Call)->getName();
  if (Function *Room = F.getParent()->getFunction("malloc_usable_size");
      Room && !Name.starts_with("_") && !Known.isRegistered())
    Size = B.CreateCall(Room, Primal);
  Value *Shadow;
  if (Active.isOverlaid(*Active.Pointers.allocationOf(&Call))) {
    Shadow = overlayOf(Primal);
  } else if (Known.Params.contains(OnTape)) {
    Shadow = repeat(Call, {});
  } else if (Known.Params.contains(AddressOut)) {
    Value *Slot = createTemporary(B.getPtrTy());
    B.CreateStore(Constant::getNullValue(B.getPtrTy()), Slot);
    repeat(Call, {{AddressOut, Slot}, {Bytes, Size}});
    Shadow = B.CreateLoad(B.getPtrTy(), Slot);
  } else {
    Shadow = repeat(Call, {{Rows, B.getInt64(1)}, {Bytes, Size}});
  }
  callRuntime(B, "clear_shadow", {Shadow, Primal, B.CreateZExt(Size, B.getInt64Ty())});
  return Shadow;
}

void Lineariser::allocate(CallBase &Call, const LibraryCall &Known) {
  Value *Holder = Known.get(Call, AddressOut), *Size = Known.get(Call, Bytes);
  if (!Active.is(*Active.Pointers.allocationOf(&Call), Activity::Shadowed) ||
      (Holder && !shadowOf(Holder)))
    return;
  if (!Size)
    return define(Call, {0, Call.getType()}, repeat(Call, {}));
  auto Total = [&](Value *Row) {
    Value *Count = Known.get(Call, Rows);
    return Count ? B.CreateMul(Row, Count) : Row;
  };
  if (Known.Memory == Space::Plain) {
    Value *Primal = &Call;
    if (Holder)
      Primal = B.CreateSelect(B.CreateIsNull(&Call), B.CreateLoad(B.getPtrTy(), Holder),
                              Constant::getNullValue(B.getPtrTy()));
    Value *Shadow = allocateShadow(Call, Primal, Total(Size));
    return Holder
               ? storeShadowPointer(Holder, Active.isOverlaid(*Active.Pointers.allocationOf(&Call))
                                                ? Primal
                                                : Shadow)
               : define(Call, {0, Call.getType()}, Shadow);
  }

  Value *Slot = createTemporary(B.getPtrTy()), *Pitch = createTemporary(B.getInt64Ty());
  Value *Null = Constant::getNullValue(B.getPtrTy());
  B.CreateStore(Null, Slot);
  Size = ifSucceeded(Call, Size);
  checkStatus(
      Call, *repeat(Call, {{AddressOut, Slot}, {PitchOut, Pitch}, {Bytes, Size}, {Symbol, Null}}));
  Value *Shadow = B.CreateLoad(B.getPtrTy(), Slot);
  if (Value *PrimalPitch = Known.get(Call, PitchOut))
    Size = callRuntime(B, "cuda_common_pitch", {PrimalPitch, Pitch, Size}, B.getInt64Ty());
  if (Known.Memory == Space::Cuda)
    callRuntime(
        B, "cuda_clear_shadow",
        {Shadow, Total(Size), streamOf(B, Call), B.getInt32(Known.Params.contains(Stream))});
  else
    B.CreateMemSet(Shadow, B.getInt8(0), Size, {});
  storeShadowPointer(Holder, Shadow);
}

void Lineariser::release(CallBase &Call, const LibraryCall &Known) {
  Value *Pointer = Known.get(Call, Dest), *Shadow = shadowOf(Pointer);
  if (!Shadow)
    return;
  Step Primal{Step::Release};
  const Places Freed = Active.Pointers.targets(Pointer);
  Primal.OfCaller =
      any_of(Freed, [](const Place &P) { return P.Obj->Kind == Object::Caller; }) &&
      any_of(Freed, [&](const Place &P) { return Active.Contents.mayHoldFloats(*P.Obj); });
  step(&Call, Primal);
  // A caller may share between primal and shadow any memory that holds no floats.
  Value *Null = Constant::getNullValue(Shadow->getType());
  Value *Own = B.CreateSelect(B.CreateICmpEQ(Shadow, Pointer), Null, Shadow);
  if (any_of(Freed, [&](const Place &P) { return Active.isOverlaid(*P.Obj); }))
    Own = B.CreateSelect(B.CreateICmpEQ(Shadow, overlayOf(Pointer)), Null, Own);
  CallInst *Free = repeat(Call, {{Dest, Own}, {Symbol, Null}});
  step(Free, Step::Release);
  if (Known.Memory != Space::Plain)
    step(checkStatus(Call, *Free), Step::Check);
}

void Lineariser::callText(CallBase &Call) {
  for (Value *Arg : Call.args()) {
    if (!Arg->getType()->isPointerTy() || !shadowOf(Arg))
      continue;
    const bool IsThis =
        Arg == Call.getArgOperand(0) && calleeOf(Call)->getName().starts_with("_ZN");
    if (!IsThis && !isDetached(Call) && Active.reaches(*Arg, Activity::Active) &&
        Active.Contents.leadsToFloat(*Arg))
      Diags.error(Call,
                  "the address of an active number is passed to " + quote(*calleeOf(Call)) +
                      ", which handles only text; use a variable of its own, and assign that");
    // Where a string's own code was inlined, it keeps a shadow pointer that the library doesn't.
    else if (Active.Contents.leadsToPointer(*Arg))
      storeShadowPointer(Arg, B.CreateLoad(B.getPtrTy(), Arg));
  }
}

/// Whether the program reads bytes from a file or a stream.
static bool readsFiles(const Activity &Active) {
  return any_of(Active.Pointers.objects(), [](const Object &Obj) {
    const auto *Call = dyn_cast_or_null<CallBase>(Obj.Origin);
    const StringRef Name = Call ? Call->getCalledOperand()->getName() : "";
    return Name == "fread" || Name.ends_with("4readEPcl");
  });
}

void Lineariser::callLibrary(CallBase &Call, const LibraryCall &Known) {
  if (Known.blocksHost(Call))
    step(&Call, Step::Order);
  if (Active.Threads.isInTeam(F))
    callInTeam(Call, Known);
  switch (Known.Does) {
  case Role::Inactive:
    if (Value *Bytes = Known.get(Call, Source);
        Bytes && Active.reaches(*Bytes, Activity::Active) && readsFiles(Active))
      Diags.report(&Call,
                   "active data may be written to a file here, and what is read back has no "
                   "derivative; keep it in memory",
                   DS_Warning);
    return;
  case Role::Raised:
  case Role::Worksharing:
  case Role::Lock:
  case Role::Primal:
  case Role::Query:
    return;
  case Role::Map:
  case Role::Message:
  case Role::Receive:
    return applyMap(Call, Known);
  case Role::Text:
    return callText(Call);
  case Role::Exception:
    return define(Call, {0, Call.getType()}, Overlay ? overlayOf(&Call) : nullptr);
  case Role::Throw:
    // A handler is given a thrown pointer itself, by the library.
    if (Catches && Call.getArgOperand(1)->getName().starts_with("_ZTIP") &&
        Active.reaches(*Call.getArgOperand(0), Activity::Shadowed))
      Diags.error(Call, "a pointer to active data can't be thrown; throw a struct that holds it");
    return;
  case Role::Interior:
    return adjustAddress(Call);
  case Role::Identity:
    return visitInstruction(Call);
  case Role::Allocate:
    return allocate(Call, Known);
  case Role::Free:
    return release(Call, Known);
  case Role::Copy:
  case Role::Fill:
    return copyOrFill(Call, Known);
  case Role::Shuffle:
    return shuffle(Call);
  case Role::Drain:
    return drain(Call, Known);
  case Role::Guard: {
    Value *Pointer = Known.get(Call, Dest);
    checkReadThrough(Call, *Pointer);
    if (Active.reaches(*Pointer, Activity::Active) && shadowOf(Pointer))
      repeat(Call, {{Dest, shadowOf(Pointer)}});
    return;
  }
  case Role::Launch:
    return launch(*Launch::of(Call));
  case Role::Upkeep:
  case Role::Broadcast:
    if (Value *Shadow = shadowOf(Known.get(Call, Dest)))
      define(Call, {0, Call.getType()}, repeat(Call, {{Dest, Shadow}}));
    return;
  case Role::Tape:
    step(&Call, Step::Tape);
    return;
  case Role::Destroy:
    step(&Call, Step::Release);
    return;
  case Role::Barrier:
  case Role::Meeting:
  case Role::Fence:
  case Role::HostWait:
  case Role::Record:
  case Role::StreamWait:
    step(&Call, Step::Order);
    return;
  case Role::Refused:
    return Diags.error(Call,
                       (Known.Feature.empty() ? quote(*calleeOf(Call)) : Known.Feature.str()) +
                           " can't be differentiated; call it outside the request");
  }
}

void Lineariser::callLinear(CallBase &Call, Function &Callee) {
  B.SetInsertPoint(&Call);
  SmallVector<Value *> Args(Call.args());
  for (auto [Formal, Actual] : zip(Callee.args(), Call.args()))
    for (const Leaf &Slot : Active.slotsOf(Formal))
      Args.push_back(materialise(carried(Call, Actual, Slot), Actual, Slot));
  if (isTeam(&Callee) && Overlay)
    Args.push_back(Overlay);
  CallBase *Linear = createCallLike(Call, Functions.find(&Callee)->second.F, Args);
  Added.insert(Linear);
  step(Linear, Step::Call);
  if (Linear->getType() == Call.getType()) {
    Replacements.emplace_back(&Call, Linear);
    return;
  }
  B.SetInsertPoint(after(Call));
  Replacements.emplace_back(&Call, B.CreateExtractValue(Linear, 0));
  for (auto [I, Slot] : enumerate(Active.slotsOf(*returnOf(Callee)))) {
    Value *Part = B.CreateExtractValue(Linear, I + 1);
    define(Call, Slot, Slot.Ty->isPointerTy() ? Part : step(Part, Step::Result));
  }
}

void Lineariser::visitReturnInst(ReturnInst &Return) {
  if (!Out.PacksResult)
    return;
  Value *Result = Return.getReturnValue();
  Value *Packed = B.CreateInsertValue(PoisonValue::get(Out.F->getReturnType()), Result, 0);
  for (auto [I, Slot] : enumerate(Active.slotsOf(Return))) {
    Value *Part = materialise(carried(Return, Result, Slot), Result, Slot);
    Packed = B.CreateInsertValue(Packed, Part, I + 1);
    if (Slot.Ty->isFloatingPointTy())
      step(Packed, Step::Pack);
  }
  B.CreateRet(Packed);
  Replacements.emplace_back(&Return, nullptr);
}

/// What \p Call calls, why it has no derivative, and what to do about that.
static std::string explain(const CallBase &Call) {
  const Function *Callee = calleeOf(Call);
  if (const StringRef Instruction = obstacleIn(Call); !Instruction.empty())
    return ("the inline PTX '" + Instruction +
            "', for which no derivative is known; express it with other operations")
        .str();
  if (Call.isInlineAsm())
    return "inline assembly, which has no derivative; write it in C or with a maths function";
  if (!Callee)
    return ("an indirect or virtual call that can reach no function with a derivative; define its "
            "targets in this file, or compile and link with -flto" +
            rejectionsAt(Call))
        .str();
  const StringRef Name = Callee->getName();
  if (Name.starts_with("llvm.coro."))
    return "a coroutine, which can't be differentiated; use an ordinary function";
  if (isCudaName(Name) && Name.contains("Launch"))
    return quote(*Callee) + ", which can't be differentiated; launch a marked kernel with <<<>>>";
  if (Callee->isIntrinsic() || isCudaName(Name) ||
      any_of(ArrayRef<StringRef>{"__nv_", "MPI_", "cblas_", "cublas", "LAPACKE_", "__kmpc_"},
             [&](StringRef Library) { return Name.starts_with(Library); }))
    return quote(*Callee) + ", for which no derivative is known; express it with other operations";
  if (!Callee->isDeclaration())
    return quote(*Callee) + ", which can't be differentiated because it is weak, variadic or "
                            "called without its prototype; give it a prototype and one body";
  if (LibFunc Which; TargetLibraryInfo(TargetLibraryInfoImpl(tripleOf(*Call.getModule())))
                         .getLibFunc(Name, Which) ||
                     StringRef(demangle(Name)).starts_with("std::") || Name.starts_with("pthread_"))
    return quote(*Callee) + ", a library function for which no derivative is known; call it "
                            "outside the request";
  return quote(*Callee) +
         ", which has no body in this file; include its definition, register a rule, or compile "
         "with -flto and link with -fuse-ld=lld -Wl,--load-pass-plugin=libADPass.so";
}

bool maySynchronise(const CallBase &Call) {
  const Module &M = *Call.getModule();
  if (Call.isInlineAsm() || Call.getIntrinsicID() || Call.doesNotReturn())
    return false;
  // On a device, the program's word about a function is taken to cover barriers too.
  return isDevice(M) ? !isDetached(Call) && !CustomCall::of(Call) : usesStreams(M);
}

void Lineariser::checkOpaque(CallBase &Call) {
  if (maySynchronise(Call))
    step(&Call, Step::Opaque);
  // A call on the way to an abort, or to an exception that leaves the request, can't affect it.
  if ((!Returning.contains(Call.getParent()) && !Catches) || isDetached(Call))
    return;
  for (const Value *Arg : Call.args())
    if (Arg->getType()->isPointerTy() && !Active.visibleGlobal())
      checkReadThrough(Call, *Arg);
  if (Active.isGivenDerivatives(Call))
    Diags.unknownCode(Call, "active data is passed to " + explain(Call));
  else if (const Object *Global = Active.visibleGlobal(); Global && Call.mayReadFromMemory())
    Diags.unknownCode(Call, "an active value is stored in " +
                                (isa_and_nonnull<GlobalVariable>(Global->Origin)
                                     ? "the global variable " + quote(*Global->Origin)
                                     : "global memory") +
                                ", where it may be read by " + explain(Call));
}

/// Whether \p Call is PTX with no translation that is given active data. It may take and return
/// narrow numbers, and addresses in shared memory, as integers, which have no slots to lose.
static bool hidesActiveData(const CallBase &Call, const Activity &Active) {
  const StringRef Instruction = obstacleIn(Call);
  return !Instruction.empty() && any_of(Call.args(), [&](const Value *Arg) {
    return !Active.slotsOf(*Arg).empty() || Active.is(*Arg, Activity::Obscured) ||
           (Instruction.contains("f16") && Active.is(*Arg, Activity::Untyped));
  });
}

void Lineariser::visitCallBase(CallBase &Call) {
  if (const std::optional<CustomCall> C = CustomCall::of(Call))
    return callCustom(*C);
  if (!findLibraryCall(Call) && !isDetached(Call) && hidesActiveData(Call, Active))
    return Diags.error(Call, "active data is passed to " + explain(Call));
  if (adjustsAddress(Call))
    return adjustAddress(Call);
  switch (classify(Call)) {
  case CallKind::Math:
    return applyMathRule(Call, *findMathRule(Call));
  case CallKind::Library:
    return callLibrary(Call, *findLibraryCall(Call));
  case CallKind::Pure:
    return loseAll(Call, "an active value is passed to " + explain(Call));
  case CallKind::Defined:
    if (Functions.contains(calleeOf(Call)))
      callLinear(Call, *calleeOf(Call));
    return;
  case CallKind::Opaque:
    return checkOpaque(Call);
  }
}

} // namespace adpass
