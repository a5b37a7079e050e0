//===- InlinePtx.cpp - Translate inline PTX into IR -----------------------===//
//
// libdevice, CUB and the CUDA headers hold short pieces of PTX with no branches. They go through
// the plugin's translator, with arithmetic that the host can do.
//
//===----------------------------------------------------------------------===//

#include "compiler/Arithmetic.h"
#include "compiler/Lowering.h"

using namespace llvm;
using namespace adpass::emu;

namespace {

struct Host final : adpass::ptx::Target {
  Host() : Target(/*IsGpu=*/false) {}

  Value *compute(IRBuilderBase &B, const Opcode &Op, ArrayRef<Value *> Args) override {
    return emitFloatOp(B, Op, Args);
  }
  Value *convert(IRBuilderBase &B, const Opcode &Op, Value *X, NumberType From,
                 NumberType To) override {
    return emitConversion(B, Op, X, From.IsSigned, To);
  }
  Value *compare(IRBuilderBase &B, const Opcode &Op, CmpInst::Predicate Relation, Value *X,
                 Value *Y) override {
    return B.CreateFCmp(Relation, flushDenormal(B, Op, X), flushDenormal(B, Op, Y));
  }
};

} // namespace

Error adpass::emu::lowerInlinePtx(Function &F) {
  Host Target;
  for (CallInst *Call : collect<CallInst>(F))
    if (Call->isInlineAsm())
      if (std::optional<std::string> Obstacle = ptx::translate(*Call, Target))
        return unsupported("the inline PTX '" + *Obstacle + "'", F);
  return Error::success();
}
