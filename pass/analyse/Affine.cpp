#include "analyse/Affine.h"

#include "llvm/IR/PatternMatch.h"

namespace adpass {

using namespace PatternMatch;

/// Bounds the time. An unrolled loop makes a chain as long as its trips.
static constexpr unsigned MaxSteps = 64;

/// Addresses wrap at 64 bits, and so does the arithmetic here.
static int64_t times(int64_t X, int64_t Y) { return static_cast<uint64_t>(X) * Y; }
static void increase(int64_t &X, int64_t By) { X = static_cast<uint64_t>(X) + By; }

void Affine::add(const Value *V, int64_t Factor, const DataLayout &DL, Resolver Resolve) {
  V = Resolve ? Resolve(V) : V;
  auto Add = [&](const Value *Part, int64_t By) { add(Part, times(Factor, By), DL, Resolve); };
  const auto *Op = dyn_cast<OverflowingBinaryOperator>(V);
  const bool Goes = Steps++ < MaxSteps;
  const bool Exact =
      Goes && Op && (Resolve || Op->hasNoSignedWrap() || V->getType()->isIntegerTy(64));
  const auto *GEP = Goes ? dyn_cast<GEPOperator>(V) : nullptr;
  const Value *X, *Y;
  const APInt *C;
  VariableOffsets Indices;
  APInt Offset(GEP ? DL.getIndexTypeSizeInBits(V->getType()) : 1, 0);
  if (match(V, m_APInt(C)) && C->getBitWidth() <= 64) {
    increase(Constant, times(Factor, C->getSExtValue()));
  } else if (GEP && GEP->collectOffset(DL, Offset.getBitWidth(), Indices, Offset)) {
    Add(GEP->getPointerOperand(), 1);
    increase(Constant, times(Factor, Offset.getSExtValue()));
    for (const auto &[Index, Size] : Indices)
      Add(Index, Size.getSExtValue());
  } else if (Goes && match(V, m_CombineOr(m_SExtLike(m_Value(X)), m_NSWTrunc(m_Value(X))))) {
    Add(X, 1);
  } else if (Exact &&
             match(V, m_CombineOr(m_Add(m_Value(X), m_Value(Y)), m_Sub(m_Value(X), m_Value(Y))))) {
    Add(X, 1);
    Add(Y, Op->getOpcode() == Instruction::Add ? 1 : -1);
  } else if (Exact && match(V, m_c_Mul(m_Value(X), m_APInt(C))) && C->getBitWidth() <= 64) {
    Add(X, C->getSExtValue());
  } else if (Exact && match(V, m_Shl(m_Value(X), m_APInt(C))) && C->ult(63)) {
    Add(X, int64_t{1} << C->getZExtValue());
  } else {
    increase(Terms[V], Factor);
  }
}

Affine::Affine(const Value &V, const DataLayout &DL, Resolver Resolve) { add(&V, 1, DL, Resolve); }

bool Affine::hasSameTerms(const Affine &Other) const {
  return Terms.size() == Other.Terms.size() && all_of(Terms, [&](const auto &Term) {
           return Other.Terms.contains(Term.first) && Other.Terms.lookup(Term.first) == Term.second;
         });
}

} // namespace adpass
