#include "linearise/Region.h"

#include "rules/CudaLibrary.h"
#include "support/Operations.h"

namespace adpass {

bool Region::isCuda() const {
  const LibraryCall *Known = findLibraryCall(*Primal);
  return Known && Known->Memory != Space::Plain;
}

bool Region::isFoundAtRunTime() const {
  return Contents->isLeftToRunTime() && !isCuda() && !isDevice(*Primal->getModule());
}

Value *streamOf(IRBuilderBase &B, CallBase &Call) {
  Value *Null = Constant::getNullValue(B.getPtrTy());
  Value *Named = findLibraryCall(Call)->get(Call, Stream);
  Named = Named ? Named : Null;
  if (!isPerThread(calleeOf(Call)->getName()))
    return Named;
  return B.CreateSelect(B.CreateIsNull(Named),
                        B.CreateIntToPtr(B.getInt64(StreamPerThread), B.getPtrTy()), Named);
}

Value *Region::layout() const {
  if (Contents->Dynamic)
    return findLibraryCall(*Primal)->get(cast<CallBase>(*Primal),
                                         Contents->hasFloats() ? FloatsOf : PointersOf);
  return Described ? Described : Contents->describe(*Primal->getModule());
}

CallInst *Region::call(IRBuilderBase &B, const Twine &Name, Value *Tape) const {
  auto Generic = [&](Value *P) { return B.CreateAddrSpaceCast(P, B.getPtrTy()); };
  SmallVector<Value *> Args{layout(), Generic(Dest), Generic(Source),
                            B.CreateZExt(Bytes, B.getInt64Ty())};
  if (!isCuda())
    return callRuntime(B, Name, Args);

  auto &Call = cast<CallBase>(*Primal);
  const LibraryCall &Known = *findLibraryCall(Call);
  auto Get = [&](Param P, Value *Default) {
    Value *Given = Known.get(Call, P);
    return Given ? B.CreateZExt(Given, Default->getType()) : Default;
  };
  if (Known.Unit > 1)
    Args[3] = B.CreateMul(Args[3], B.getInt64(Known.Unit));
  Value *Pitch = Get(DestPitch, Args[3]);
  Args.append({Get(Rows, B.getInt64(1)), Pitch, Get(SourcePitch, Pitch),
               Get(Direction, B.getInt64(Known.Towards)), streamOf(B, Call),
               Get(Asynchronous, B.getInt64(!Known.blocksHost(Call))),
               Tape ? Tape : Get(OnTape, Constant::getNullValue(B.getPtrTy()))});
  return callRuntime(B, "cuda_" + Name, Args);
}

} // namespace adpass
