// An asm is translated into a function of its own, which is inlined only if all went well.

#include "ptx/Translator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass::ptx {

static std::string operandName(size_t Index) { return "$" + utostr(Index); }

bool Translator::bindOperands(const InlineAsm &Asm) {
  const InlineAsm::ConstraintInfoVector Constraints = Asm.ParseConstraints();
  Argument *Next = B.GetInsertBlock()->getParent()->arg_begin();
  Scopes[0][CarryFlag] = {};
  for (auto [Index, Constraint] : enumerate(Constraints)) {
    if (Constraint.isIndirect)
      return false;
    Register &Operand = Scopes[0][operandName(Index)];
    if (Constraint.Type != InlineAsm::isInput)
      continue;
    Operand = {Next++, /*IsSigned=*/true};
    // An operand that is read and written has the number of its output as its constraint.
    if (isDigit(Constraint.Codes.front().front()))
      Scopes[0]["$" + Constraint.Codes.front()] = Operand;
  }
  return true;
}

bool Translator::enterScopes(StringRef Braces) {
  for (const char C : Braces) {
    if (C == '{')
      Scopes.emplace_back();
    else if (C == '}')
      Scopes.pop_back();
    if (Scopes.empty())
      return false;
  }
  return true;
}

static bool hasEffects(const Opcode &Op) {
  return is_contained({"ld", "st", "atom", "red", "shfl", "activemask", "bar", "barrier", "membar",
                       "fence", "trap", "brkpt", "exit"},
                      Op.Name);
}

bool Translator::execute(const Statement &S) {
  const StringRef Name = S.Op.Name;
  if (S.Types.empty() || S.Operands.empty())
    return synchronise(S);
  if (Name == "shfl")
    return shuffle(S);
  if (Name == "ld" || Name == "st")
    return loadOrStore(S);
  if (Name == "atom" && S.Op.has("cas"))
    return compareAndSwap(S);
  if (Name == "atom" || Name == "red")
    return addAtomically(S);
  Value *Result = evaluate(S);
  if (Result)
    write(S.Operands[0], Result, S.Types.front().IsSigned);
  return Result;
}

/// A guard (@p) becomes a select, or a branch around a statement that has effects.
bool Translator::translate(const Statement &S) {
  if (S.Op.Name == "reg")
    return declare(S);
  Value *Guard = S.Guard.empty() ? nullptr : read(S.Guard, B.getInt1Ty());
  BasicBlock *Join = nullptr;
  if (Guard && hasEffects(S.Op)) {
    Function *Body = B.GetInsertBlock()->getParent();
    BasicBlock *Then = BasicBlock::Create(B.getContext(), "", Body);
    Join = BasicBlock::Create(B.getContext(), "", Body);
    B.CreateCondBr(Guard, Then, Join);
    B.SetInsertPoint(Then);
  }
  if (!execute(S) || SawUnknownOperand)
    return false;
  if (BasicBlock *Then = B.GetInsertBlock(); Join) {
    B.CreateBr(Join);
    B.SetInsertPoint(Join);
    for (auto &[Written, New] : Writes) {
      PHINode *Merged = B.CreatePHI(New.V->getType(), 2);
      Merged->addIncoming(New.V, Then);
      Merged->addIncoming(Constant::getNullValue(New.V->getType()), Then->getSinglePredecessor());
      New.V = Merged;
    }
  }
  for (auto [Written, New] : Writes) {
    if (Value *Old = Written->V; Guard && Old) {
      // A narrow load extends its result to the whole register.
      const bool Narrow = New.V->getType()->isIntegerTy() && Old->getType()->isIntegerTy();
      Type *Ty = New.V->getType();
      if (Narrow && Old->getType()->getIntegerBitWidth() > Ty->getIntegerBitWidth())
        Ty = Old->getType();
      Value *Then = reinterpret(New, Ty), *Else = reinterpret(*Written, Ty);
      New.V = B.CreateSelect(Guard, Then, Else);
    }
    *Written = New;
  }
  Writes.clear();
  return true;
}

std::optional<std::string> Translator::run(const InlineAsm &Asm) {
  const std::string Source = withoutComments(Asm.getAsmString());
  std::string Whole = StringRef(Source).trim().str();
  IsVolatileAsm = Asm.hasSideEffects();
  if (!bindOperands(Asm))
    return Whole;
  for (const StringRef Text : split(Source, ';')) {
    const Statement S(Text, B.getContext());
    if (!enterScopes(S.Braces))
      return Whole;
    if (!S.Text.empty() && !translate(S))
      return S.Text.str();
  }
  Type *Ty = B.getCurrentFunctionReturnType();
  Value *Result = nullptr;
  if (Ty->isStructTy()) {
    Result = PoisonValue::get(Ty);
    for (auto [Index, Field] : enumerate(Ty->subtypes()))
      Result = B.CreateInsertValue(Result, read(operandName(Index), Field), Index);
  } else if (!Ty->isVoidTy()) {
    Result = read(operandName(0), Ty);
  }
  B.CreateRet(Result);
  // An empty asm is there to hold the optimiser back.
  if (SawUnknownOperand || Scopes.size() > 1 || (For.IsGpu && !StringRef(Source).contains(';')))
    return Whole;
  return std::nullopt;
}

std::optional<std::string> translate(CallInst &Call, Target &For) {
  Function *Body =
      Function::Create(Call.getFunctionType(), Function::PrivateLinkage, "", Call.getModule());
  auto Obstacle = Translator(*Body, For).run(*cast<InlineAsm>(Call.getCalledOperand()));
  if (!Obstacle) {
    Call.setCalledFunction(Body);
    Call.setAttributes({});
    InlineFunctionInfo Info;
    InlineFunction(Call, Info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
  }
  Body->eraseFromParent();
  return Obstacle;
}

} // namespace adpass::ptx
