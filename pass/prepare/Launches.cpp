// The arguments of a launch go into a pack. Its shadow then holds their tangents, adjoints and
// shadow pointers by the rules for any memory, however the ABI has cut them up:
//
//   call @stub(ptr %x, double %a)    =>    store %x, %pack;  store %a, %pack + 8
//                                          call @__adpass_launch(@variants, "n-", 0, %pack, null)
//
// An unmarked kernel has no variants, and its stub is still called after that.

#include "prepare/Launches.h"

#include "prepare/Simplify.h"
#include "requests/Kernels.h"
#include "rules/Library.h"
#include "support/Launch.h"
#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"

namespace adpass {

/// Marks the call to a stub that has its operation already.
static constexpr StringLiteral Raised = "adpass.raised";

static bool isNewLaunch(const CallInst &Call) {
  return calleeOf(Call) && isStub(*calleeOf(Call)) && !Call.hasFnAttr(Raised);
}

/// The operand by which \p I names a variable, or null.
static Use *symbolOperand(Instruction &I) {
  const LibraryCall *Known = findLibraryCall(I);
  Use *Named = Known ? Known->operand(cast<CallBase>(I), Symbol) : nullptr;
  return Named && !isa<ConstantPointerNull>(Named->get()) ? Named : nullptr;
}

bool usesDeviceVariables(Instruction &I) {
  if (isDevice(*I.getModule()))
    return any_of(I.operand_values(), [](const Value *V) {
      const auto *G = isa<Constant>(V) ? dyn_cast<GlobalVariable>(getUnderlyingObject(V)) : nullptr;
      return G && isDeviceVariable(*G);
    });
  return symbolOperand(I) || (isa<CallInst>(I) && isNewLaunch(cast<CallInst>(I)) &&
                              !deviceVariables(*I.getModule()).empty());
}

namespace {
class Raiser {
public:
  Raiser(Function &Root, Diagnostics &Diags);

  void raiseLaunch(CallInst &Call);
  void raiseSymbolCall(CallInst &Call, Value *Named);
  void closeVariables();

private:
  Value *addressOf(const DeviceVariable &V, const Instruction &At);

  Function &Root;
  Diagnostics &Diags;
  const DataLayout &DL;
  const SmallVector<DeviceVariable> Variables;
  MapVector<GlobalVariable *, Value *> Opened;
};
} // namespace

Raiser::Raiser(Function &Root, Diagnostics &Diags)
    : Root(Root), Diags(Diags), DL(Root.getDataLayout()),
      Variables(deviceVariables(*Root.getParent())) {}

Value *Raiser::addressOf(const DeviceVariable &V, const Instruction &At) {
  IRBuilder<> B(&*Root.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (At.getFunction() != &Root) {
    Diags.error(At, "a recursive function can't use the device variable " + quote(*V.Symbol) +
                        ", or launch a kernel that might; use a loop");
    return Constant::getNullValue(B.getPtrTy());
  }
  Value *&Address = Opened[V.Symbol];
  if (Address)
    return Address;
  B.SetCurrentDebugLocation(At.getDebugLoc());
  Value *Holder = createLocal(B, B.getPtrTy());
  Value *Bytes = B.getInt64(sizeOf(V.Symbol->getValueType(), DL));
  callRuntime(B, "variable_open", {Holder, Bytes, V.Symbol}, B.getInt32Ty());
  Address = B.CreateLoad(B.getPtrTy(), Holder);
  // The pointers that it holds at the start are constants, and so their own shadows.
  if (holds(V.Symbol->getValueType(), &Type::isPointerTy))
    callCuda(B, "cudaMemcpy",
             {Address, callRuntime(B, "variable_address", V.Symbol, B.getPtrTy()), Bytes,
              B.getInt32(runtime::DeviceToDevice)});
  return Address;
}

void Raiser::closeVariables() {
  for (EscapeEnumerator Exits(Root, "adpass.unwind", !Opened.empty());
       IRBuilder<> *Exit = Exits.Next();)
    for (auto [Named, Address] : Opened) {
      Exit->SetCurrentDebugLocation(cast<Instruction>(Address)->getDebugLoc());
      callRuntime(*Exit, "variable_close", {Address, Named});
    }
}

static char slotFor(const DeviceVariable &V) {
  Type *Ty = V.Symbol->getValueType();
  const runtime::Slot Slot = holds(Ty, &Type::isPointerTy)         ? runtime::ToAnything
                             : holds(Ty, &Type::isFloatingPointTy) ? runtime::ToNumbers
                                                                   : runtime::ToIntegers;
  return V.Constant ? constantSlot(Slot) : char{Slot};
}

void Raiser::raiseLaunch(CallInst &Call) {
  Function &Stub = *calleeOf(Call);
  const SmallVector<uint64_t> Offsets = packOffsets(Stub);
  const ArrayRef<DeviceVariable> Visible =
      Stub.isDeclaration() ? ArrayRef<DeviceVariable>() : Variables;
  IRBuilder<> B(&Call);
  // A struct may be longer than the pieces that it is passed in.
  const uint64_t Bytes = Offsets.back() + (Visible.size() + 1) * runtime::SlotBytes;
  AllocaInst *Pack = createLocal(B, ArrayType::get(B.getInt8Ty(), Bytes), "pack");
  Pack->setAlignment(Align(runtime::SlotBytes));
  std::string Slots(Offsets.back() / runtime::SlotBytes, runtime::NoPointer);
  SmallVector<Type *> Pointees(Slots.size());

  for (auto [Formal, Given, Offset, Spelled] :
       zip(Stub.args(), Call.args(), Offsets, pointerTypes(Stub))) {
    Value *To = byteOffset(B, Pack, Offset);
    if (Type *Ty = Formal.getParamByValType()) {
      B.CreateMemCpy(To, Pack->getAlign(), Given, {}, sizeOf(Ty, DL));
      for (const Leaf &L : leaves(Ty, DL))
        if (L.Ty->isPointerTy())
          Slots[(Offset + L.Offset) / runtime::SlotBytes] = runtime::ToAnything;
      continue;
    }
    B.CreateAlignedStore(Given->getType()->isIntegerTy(1) ? B.CreateZExt(Given, B.getInt8Ty())
                                                          : Given.get(),
                         To, Pack->getAlign());
    std::tie(Slots[Offset / runtime::SlotBytes], Pointees[Offset / runtime::SlotBytes]) = Spelled;
  }
  for (const DeviceVariable &V : Visible) {
    B.CreateStore(addressOf(V, Call), byteOffset(B, Pack, Slots.size() * runtime::SlotBytes));
    Slots += slotFor(V);
  }

  GlobalVariable *Description = descriptionOf(Stub);
  createLaunch(B, Stub, Description, Slots, Pointees, Pack);
  if (Description)
    Call.eraseFromParent();
  else
    Call.addFnAttr(Attribute::get(Call.getContext(), Raised));
}

/// A copy to or from a variable becomes one to or from its address. What a nested request has
/// opened is now this request's to open.
void Raiser::raiseSymbolCall(CallInst &Call, Value *Named) {
  const LibraryCall &Known = *findLibraryCall(Call);
  const auto *V = find_if(Variables, [&](const DeviceVariable &V) { return V.Symbol == Named; });
  if (V == Variables.end()) {
    Diags.error(Call, "the variable that " + quote(*calleeOf(Call)) +
                          " is given isn't known at compile time; name it in the call");
    return;
  }
  Value *Address = addressOf(*V, Call);
  IRBuilder<> B(&Call);
  Value *Status = B.getInt32(0);
  if (Value *Out = Known.get(Call, AddressOut)) {
    B.CreateStore(Address, Out);
  } else if (Known.Does != Role::Free) {
    SmallVector<Value *> Args(Call.args());
    Value *Offset = Args[3], *Size = B.getInt64(sizeOf(V->Symbol->getValueType(), DL));
    // Past the variable's end, the copy must fail as it would have.
    Value *Fits = B.CreateAnd(B.CreateICmpULE(Offset, Size),
                              B.CreateICmpULE(Args[2], B.CreateSub(Size, Offset)));
    Args[Known.operand(Call, Symbol)->getOperandNo()] =
        B.CreateSelect(Fits, B.CreatePtrAdd(Address, Offset), Constant::getNullValue(B.getPtrTy()));
    Args.erase(&Args[3]);
    Status = callCuda(B, "cudaMemcpy" + calleeOf(Call)->getName().split("Symbol").second, Args);
  }
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Status);
  Call.eraseFromParent();
}

void raiseLaunches(Program &P, Diagnostics &Diags) {
  SmallVector<CallInst *> Calls;
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && (isNewLaunch(*Call) || symbolOperand(I)))
        Calls.push_back(Call);
  if (Calls.empty())
    return;
  Raiser R(*P.Root.F, Diags);
  for (CallInst *Call : Calls)
    if (const Use *Named = symbolOperand(*Call))
      R.raiseSymbolCall(*Call, Named->get());
    else
      R.raiseLaunch(*Call);
  R.closeVariables();
  simplify(*P.Root.F);
}

} // namespace adpass
