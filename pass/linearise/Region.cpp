#include "linearise/Region.h"

#include "Interface.h"
#include "support/Operations.h"

namespace adpass {

static std::optional<runtime::Scalar> scalarKind(const Type *Ty) {
  if (Ty->isPointerTy())
    return runtime::Scalar::Pointer;
  if (Ty->isFloatTy())
    return runtime::Scalar::Float;
  if (Ty->isDoubleTy())
    return runtime::Scalar::Double;
  return Ty->isX86_FP80Ty() ? std::optional(runtime::Scalar::LongDouble) : std::nullopt;
}

bool Region::isCuda() const {
  const LibraryCall *Known = findLibraryCall(*Primal);
  return Known && Known->Memory != Space::Plain;
}

bool Region::isDescribable() const {
  return all_of(Contents->Runs, [](const Layout::Run &R) { return scalarKind(R.Ty); });
}

/// A constant runtime::Layout.
static Constant *describe(const Layout &L, Module &M) {
  SmallVector<uint64_t> Words{L.Prefix, L.Period, 0};
  for (const Layout::Run &R : L.Runs)
    if (const std::optional<runtime::Scalar> Kind = scalarKind(R.Ty)) {
      Words.append({R.Offset, R.Count, static_cast<uint64_t>(*Kind)});
      ++Words[2];
    }
  Constant *Init = ConstantDataArray::get(M.getContext(), Words);
  auto *G = new GlobalVariable(M, Init->getType(), true, GlobalValue::PrivateLinkage, Init,
                               "adpass_layout");
  G->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return G;
}

Value *streamOf(IRBuilderBase &B, CallBase &Call) {
  constexpr uint64_t StreamPerThread = 2;
  Value *Null = Constant::getNullValue(B.getPtrTy());
  Value *Named = findLibraryCall(Call)->get(Call, Stream);
  Named = Named ? Named : Null;
  const StringRef Name = calleeOf(Call)->getName();
  if (!Name.ends_with("_ptsz") && !Name.ends_with("_ptds"))
    return Named;
  return B.CreateSelect(B.CreateIsNull(Named),
                        B.CreateIntToPtr(B.getInt64(StreamPerThread), B.getPtrTy()), Named);
}

CallInst *Region::call(IRBuilderBase &B, const Twine &Name, Value *Tape) const {
  auto Generic = [&](Value *P) { return B.CreateAddrSpaceCast(P, B.getPtrTy()); };
  SmallVector<Value *> Fields{describe(*Contents, *B.GetInsertBlock()->getModule()), Generic(Dest),
                              Generic(Source), B.CreateZExt(Bytes, B.getInt64Ty())};
  if (!isCuda())
    return callRuntime(B, Name, Fields);

  auto &Call = cast<CallBase>(*Primal);
  const LibraryCall &Known = *findLibraryCall(Call);
  auto Get = [&](Param P, Value *Default) {
    Value *Given = Known.get(Call, P);
    return Given ? B.CreateZExt(Given, B.getInt64Ty()) : Default;
  };
  Value *Pitch = Get(DestPitch, Fields[3]);
  Fields.append({Get(Rows, B.getInt64(1)), Pitch, Get(SourcePitch, Pitch),
                 Get(Direction, B.getInt64(runtime::DeviceToDevice)), streamOf(B, Call),
                 B.getInt64(!Known.blocksHost())});
  assert(Fields.size() * 8 == sizeof(runtime::Transfer));
  Value *Transfer = createLocal(B, ArrayType::get(B.getInt64Ty(), Fields.size()));
  for (auto [I, Field] : enumerate(Fields))
    B.CreateStore(Field, byteOffset(B, Transfer, 8 * I));
  SmallVector<Value *> Args{Transfer};
  if (Tape)
    Args.push_back(Tape);
  return callRuntime(B, "cuda_" + Name, Args);
}

} // namespace adpass
