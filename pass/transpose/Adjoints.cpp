#include "transpose/Adjoints.h"

#include "support/Operations.h"

namespace adpass {

bool hasTranspose(const Instruction &I, const Step &S) {
  if (S.Kind == Step::Release)
    return findLibraryCall(I)->blocksHost(cast<CallBase>(I));
  return !is_contained({Step::Local, Step::Tape, Step::Check}, S.Kind);
}

Value *Adjoints::variableFor(Value *Tangent) {
  Value *&Variable = Variables[Tangent];
  if (!Variable) {
    AllocaInst *Local = createLocal(B, Tangent->getType(), "adjoint");
    new StoreInst(ConstantFP::getZero(Tangent->getType()), Local, after(*Local));
    Variable = Local;
  }
  return Variable;
}

void Adjoints::add(Value *Tangent, Value *Amount) {
  if (!Amount || isa<Constant>(Tangent))
    return;
  Value *&Sum = Pending[Tangent];
  Sum = Sum ? createSum(B, Sum, Amount) : Amount;
}

Value *Adjoints::take(Value *Tangent) {
  Value *Sum = std::exchange(Pending[Tangent], nullptr);
  const auto *Def = dyn_cast<Instruction>(Tangent);
  if (Def && all_of(Def->users(), [&](const User *U) {
        return !isa<PHINode>(U) && cast<Instruction>(U)->getParent() == Def->getParent();
      }))
    return Sum;
  Value *Earlier = B.CreateLoad(Tangent->getType(), variableFor(Tangent));
  B.CreateStore(ConstantFP::getZero(Tangent->getType()), variableFor(Tangent));
  return Sum ? createSum(B, Earlier, Sum) : Earlier;
}

void Adjoints::flush() {
  for (auto [Tangent, Sum] : Pending)
    if (Sum) {
      Value *Variable = variableFor(Tangent);
      B.CreateStore(createSum(B, B.CreateLoad(Sum->getType(), Variable), Sum), Variable);
    }
  Pending.clear();
}

/// A load becomes an addition of \p Amount, a store takes what the shadow holds, and an addition
/// becomes a load.
Value *Adjoints::access(Instruction &I, const Step &S, Value *Amount) {
  auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  Value *Pointer = Atomic ? Atomic->getPointerOperand() : getLoadStorePointerOperand(&I);
  Type *Ty = Atomic ? I.getType() : getLoadStoreType(&I);
  const Align Alignment = Atomic ? Atomic->getAlign() : getLoadStoreAlignment(&I);
  const SyncScope::ID Scope = shadowScope(I.getContext());
  if (S.Shared && !Atomic)
    return B.CreateAtomicRMW(Amount ? AtomicRMWInst::FAdd : AtomicRMWInst::Xchg, Pointer,
                             Amount ? Amount : ConstantFP::getZero(Ty), Alignment,
                             AtomicOrdering::Monotonic, Scope);
  LoadInst *Old = B.CreateAlignedLoad(Ty, Pointer, Alignment);
  if (!Atomic)
    B.CreateAlignedStore(Amount ? createSum(B, Old, Amount) : ConstantFP::getZero(Ty), Pointer,
                         Alignment);
  else if (S.Shared)
    Old->setAtomic(AtomicOrdering::Monotonic, Scope);
  return Old;
}

void Adjoints::transposeValue(Instruction &I, const Step &S, Value *Adjoint) {
  Value *First = I.getOperand(0), *Zero = ConstantFP::getZero(I.getType());
  switch (S.Kind) {
  case Step::Add:
    add(First, Adjoint);
    return add(I.getOperand(1), Adjoint);
  case Step::Negate:
    return add(First, B.CreateFNeg(Adjoint));
  case Step::Scale:
    return add(First, createScaleLike(B, I, Adjoint));
  case Step::Cast:
    return add(First, B.CreateFPCast(Adjoint, First->getType()));
  case Step::Select:
    if (!isa<Constant>(I.getOperand(1)))
      add(I.getOperand(1), B.CreateSelect(First, Adjoint, Zero));
    if (!isa<Constant>(I.getOperand(2)))
      add(I.getOperand(2), B.CreateSelect(First, Zero, Adjoint));
    return;
  case Step::Insert:
    add(First, Adjoint);
    return add(I.getOperand(1), B.CreateExtractElement(Adjoint, I.getOperand(2)));
  case Step::Extract: {
    Value *&Sum = Pending[First];
    Sum = B.CreateInsertElement(Sum ? Sum : Constant::getNullValue(First->getType()), Adjoint,
                                I.getOperand(1));
    return;
  }
  case Step::Shuffle: {
    Instruction *Back = createShuffleLike(B, I, Adjoint, true);
    Threads.pair(I, *Back);
    return add(First, Back);
  }
  case Step::Load:
    access(I, S, Adjoint);
    return;
  case Step::Result:
    ResultSeeds[{First, cast<ExtractValueInst>(I).getIndices()[0]}] = Adjoint;
    return;
  default:
    llvm_unreachable("not a step that computes a tangent");
  }
}

void Adjoints::transposeCall(CallBase &Call) {
  const ForwardCall Forward = Calls.lookup(&Call);
  SmallVector<Value *> Args{Out.ReverseTape, Forward.Frame};
  if (Forward.Reverse->arg_size() > Args.size())
    for (auto [I, Ty] : drop_begin(enumerate(Call.getType()->subtypes())))
      if (Ty->isFPOrFPVectorTy()) {
        Value *Seed = ResultSeeds.lookup({&Call, I});
        Args.push_back(Seed ? Seed : ConstantFP::getZero(Ty));
      }
  Value *Results = B.CreateCall(Forward.Reverse, Args);
  unsigned Next = 0;
  for (Value *Arg : drop_begin(Call.args(), Forward.NumPrimal))
    if (Arg->getType()->isFPOrFPVectorTy())
      add(Arg, B.CreateExtractValue(Results, Next++));
}

void Adjoints::transposeCustom(const CustomCall &C) {
  if (usesStreams(*C.Call->getModule()))
    callRuntime(B, "cuda_settle", Out.ReverseTape);
  SmallVector<Value *> Args(C.Call->args());
  if (!C.Call->getType()->isVoidTy())
    Args.push_back(C.Call);
  B.CreateCall(C.half(1), Args)->addFnAttr(C.Call->getFnAttr(CustomCall::Mark));
}

void Adjoints::transposeMap(CallBase &Call, const Step &S) {
  using namespace runtime;
  const LibraryCall &Known = *findLibraryCall(Call);
  auto &Back = *cast<CallBase>(B.Insert(Call.clone()));
  Known.operand(Back, Direction)
      ->set(B.getInt32(Way::Adjoints | (S.Keeps ? FromCopy : 0) | (S.Shared ? Racing : 0)));
  Known.operand(Back, OnTape)->set(Out.ReverseTape);
  if (S.Keeps)
    Known.operand(Back, Coefficient)->set(&Call);
}

/// Whatever waited for something is now what that waits for.
void Adjoints::transposeWait(CallBase &Call) {
  const LibraryCall &Known = *findLibraryCall(Call);
  if (Known.Does == Role::Barrier)
    Threads.transpose(B, Call);
  else if (Known.Does == Role::Meeting)
    callRuntime(B, "team_barrier", {});
  else if (isRuntimeCall(Call, "team_turn"))
    callRuntime(B, "team_undo_turn", {Out.ReverseTape, Call.getArgOperand(1), &Call});
  else if (Known.blocksHost(Call))
    callRuntime(B, "cuda_settle", Out.ReverseTape);
  else
    callRuntime(B, Known.Does == Role::Record ? "cuda_record_adjoint" : "cuda_wait_adjoint",
                {Known.get(Call, Event), streamOf(B, Call), Out.ReverseTape});
}

void Adjoints::transpose(Instruction &I, const Step &S) {
  // Earlier on, the bytes of these shadow pointers may have been a float's.
  if (S.Bytes && S.Bytes->Described && S.Bytes->OwnDest)
    S.Bytes->call(B, "clear_pointers");
  switch (S.Kind) {
  case Step::Store:
    return add(I.getOperand(0), access(I, S, nullptr));
  case Step::Accumulate:
    add(I.getOperand(1), access(I, S, nullptr));
    if (Value *Adjoint = take(&I))
      B.Insert(I.clone())->setOperand(1, Adjoint);
    return;
  case Step::Elect: {
    Type *Ty = I.getOperand(1)->getType();
    Value *Won = B.CreateFCmpOEQ(B.CreateLoad(Ty, I.getOperand(2)), I.getOperand(3));
    Value *Nothing = createLocal(B, Ty), *Zero = ConstantFP::getZero(Ty);
    B.CreateStore(Zero, Nothing);
    return add(I.getOperand(1),
               B.CreateAtomicRMW(AtomicRMWInst::Xchg, B.CreateSelect(Won, I.getOperand(0), Nothing),
                                 Zero, {}, AtomicOrdering::Monotonic, shadowScope(I.getContext())));
  }
  case Step::Exchange: {
    Value *Adjoint = take(&I);
    Instruction *Back = B.Insert(I.clone());
    Back->setOperand(1, Adjoint ? Adjoint : ConstantFP::getZero(I.getType()));
    return add(I.getOperand(1), Back);
  }
  case Step::Drain:
    Region{S.Bytes->Primal, S.Bytes->Contents, S.Bytes->Source, S.Bytes->Dest, S.Bytes->Bytes}.call(
        B, "copy_floats");
    return;
  case Step::Copy:
    if (S.Bytes->Described || S.Bytes->Contents->hasFloats())
      S.Bytes->call(B,
                    S.Shared && !isDevice(*I.getModule()) ? "copy_racing_adjoint" : "copy_adjoint",
                    Out.ReverseTape);
    return;
  case Step::Zero:
    if (S.Bytes->isCuda() || S.Bytes->Described || S.Bytes->Contents->hasPointers() ||
        S.Bytes->Contents->Masked)
      S.Bytes->call(B, "zero_adjoint", Out.ReverseTape);
    else
      B.CreateMemSet(S.Bytes->Dest, B.getInt8(0), S.Bytes->Bytes, {});
    return;
  case Step::Call:
    return transposeCall(cast<CallBase>(I));
  case Step::Launch:
    callRuntime(B, "launch_reverse", &I);
    return;
  case Step::Custom:
    return transposeCustom(*CustomCall::of(I));
  case Step::Map:
    return transposeMap(cast<CallBase>(I), S);
  case Step::Pack: {
    // The seeds follow the tape and the frame, in the order of the floating results.
    const auto Before =
        I.getType()->subtypes().slice(1, cast<InsertValueInst>(I).getIndices()[0] - 1);
    const unsigned Seed = count_if(Before, [](Type *Ty) { return Ty->isFPOrFPVectorTy(); });
    return add(I.getOperand(1), Out.Reverse->getArg(2 + Seed));
  }
  case Step::Opaque:
    callRuntime(B, "cuda_settle", Out.ReverseTape);
    return;
  case Step::Order:
  case Step::Release:
    return transposeWait(cast<CallBase>(I));
  default:
    if (Value *Adjoint = take(&I))
      transposeValue(I, S, Adjoint);
  }
}

void Adjoints::transposeBlock(BasicBlock &BB) {
  for (Instruction &I : reverse(make_range(BB.getFirstNonPHIIt(), BB.end())))
    if (auto Found = Linear.Steps.find(&I); Found != Linear.Steps.end())
      if (hasTranspose(I, Found->second)) {
        B.SetCurrentDebugLocation(I.getDebugLoc());
        transpose(I, Found->second);
      }
}

} // namespace adpass
