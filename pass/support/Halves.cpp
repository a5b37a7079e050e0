#include "support/Halves.h"

namespace adpass {

Type *halfNamed(StringRef Name, LLVMContext &Ctx) {
  Name.consume_back("_raw");
  Name.consume_back("2");
  if (Name == "__half")
    return Type::getHalfTy(Ctx);
  return Name == "__nv_bfloat16" ? Type::getBFloatTy(Ctx) : nullptr;
}

Type *unwrapHalf(Type *Ty) {
  auto *Struct = dyn_cast<StructType>(Ty);
  if (!Struct || !Struct->hasName() || Struct->isOpaque())
    return Ty;
  // The name is `struct.__half`, with a number after it if modules have been linked.
  Type *Number = halfNamed(Struct->getName().split('.').second.split('.').first, Ty->getContext());
  if (!Number)
    return Ty;
  return Struct->getNumElements() == 2 ? StructType::get(Number, Number) : Number;
}

bool usesHalves(const Module &M) {
  return StructType::getTypeByName(M.getContext(), "struct.__half") ||
         StructType::getTypeByName(M.getContext(), "struct.__nv_bfloat16");
}

} // namespace adpass
