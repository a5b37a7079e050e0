// The visitor behind linearise(). Its rules are in the files named below.
#pragma once

#include "linearise/Steps.h"
#include "rules/Math.h"
#include "llvm/IR/InstVisitor.h"

namespace adpass {

/// Whether \p Call, which is opaque, may hide a barrier or a wait for a stream.
bool maySynchronise(const CallBase &Call);

/// Fills in the shadows of \p P.
void createGlobalShadows(Program &P, const Activity &Active);

/// Where the shadow accesses for one primal pointer go.
struct Address {
  Value *Shadow;
  Value *IsConstant; ///< Null if it never is.
  bool Shared;

  Value *at(IRBuilderBase &B, uint64_t Offset, Value *Scratch) const {
    Value *Inner = byteOffset(B, Shadow, Offset);
    if (!IsConstant)
      return Inner;
    return B.CreateSelect(IsConstant, Scratch, B.CreateAddrSpaceCast(Inner, Scratch->getType()));
  }
};

class Lineariser : public InstVisitor<Lineariser> {
public:
  using FunctionMap = MapVector<Function *, LinearFunction>;

  Lineariser(Function &F, FunctionMap &Functions, const Activity &Active, Diagnostics &Diags,
             bool Catches);

  /// Adds the steps. The analyses stay valid, since nothing is replaced yet.
  void run(const Program &P);
  /// Moves the body into the linear function.
  void finish();

private:
  friend class InstVisitor<Lineariser>;

  // Lineariser.cpp: bookkeeping. A null tangent is zero; a null shadow pointer is the primal.
  Value *derivative(Value *V, Leaf Slot) const;
  Value *materialise(Value *Derivative, Value *V, Leaf Slot);
  Value *materialise(Value *V, Leaf Slot) { return materialise(derivative(V, Slot), V, Slot); }
  Value *shadowOf(Value *Pointer) const { return derivative(Pointer, {0, Pointer->getType()}); }
  AllocaInst *createTemporary(Type *Ty);
  void define(Value &V, Leaf Slot, Value *Derivative);
  Value *step(Value *V, Step::KindTy Kind) { return step(V, Step{Kind}); }
  Value *step(Value *V, const Step &S);
  /// Stands for a derivative that can't be had. It is reported only if something uses it.
  Value *lost(Instruction &At, Leaf Slot, const Twine &Why, Value *Instead = nullptr,
              DiagnosticSeverity Severity = DS_Error);
  void loseAll(Instruction &I, const Twine &Why);
  void removeDeadSteps();

  // Values.cpp
  Value *carried(Instruction &At, Value *From, Leaf Slot);
  Value *scale(Value *Tangent, Term Partial);
  void applyMathRule(Instruction &I, const MathRule &Rule);
  void applyMoves(Instruction &I, ArrayRef<Move> Moves);
  Value *throughMasks(Instruction &Result, Value *V, Leaf Slot, Value *Passes, unsigned Depth);
  void adjustAddress(Instruction &I);
  void completePhi(PHINode &Phi);
  void visitInstruction(Instruction &I);
  void visitPHINode(PHINode &Phi);
  void visitSelectInst(SelectInst &Select);
  void visitGetElementPtrInst(GetElementPtrInst &GEP);

  // Globals.cpp
  void defineGlobals(const Program &P);
  Value *overlayOf(Value *Pointer);
  bool mayBeOverlaid(const Value &V, Leaf Slot) const;
  Value *unlessOverlaid(Value *Shadow, Value &V, Leaf Slot);
  Value *orOverlaid(Value *Loaded, Value &V, Leaf Slot);
  void checkVariables(const Program &P, ArrayRef<Instruction *> InOrder);

  // Memory.cpp
  Address addressOf(Value *Pointer);
  Value *unlessConstant(const Address &At, Value *V, Value *Otherwise);
  const Object *leakedInto(const Value &Pointer) const;
  void checkReadOf(Instruction &At, const Object &Obj);
  void checkReadThrough(Instruction &At, const Value &Pointer);
  bool checkStoredBits(Instruction &I, const Transfer &T);
  bool isHiddenFromCaller(const Value &Pointer) const;
  bool outlivesRequest(const Value &Pointer) const;
  void storeShadowPointer(Value *Pointer, Value *Shadow);
  void emitZero(const Region &R);
  Value *loadShadow(const Address &At, Leaf Slot, Align Alignment, const Instruction &Primal);
  void storeShadow(Value *Pointer, const Address &At, Leaf Slot, Align Alignment,
                   Value *Derivative);
  bool copyNumbers(CallBase &Call, const Transfer &T);
  void copyOrFill(CallBase &Call, const LibraryCall &Known);
  void drain(CallBase &Call, const LibraryCall &Known);
  void visitAllocaInst(AllocaInst &Local);
  void visitLoadInst(LoadInst &Load);
  void visitStoreInst(StoreInst &Store);

  // Threads.cpp
  void shuffle(CallBase &Call);
  void elect(AtomicRMWInst &Atomic, const Address &At, Value *Tangent);
  void visitAtomicRMWInst(AtomicRMWInst &Atomic);
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &Atomic) { checkAtomic(Atomic); }
  void checkAtomic(Instruction &Atomic);
  void callInTeam(CallBase &Call, const LibraryCall &Known);

  // Launches.cpp
  void launch(const Launch &L);

  // Maps.cpp
  void applyMap(CallBase &Call, const LibraryCall &Known);

  // Custom.cpp
  void mirrorIntegers(const CustomCall &C, Value *Pointer);
  void callCustom(const CustomCall &C);
  void checkLinearity(Instruction &I);

  // Calls.cpp
  CallInst *repeat(CallBase &Call, ArrayRef<std::pair<Param, Value *>> Operands);
  Value *checkStatus(CallBase &Primal, CallInst &Shadow);
  Value *ifSucceeded(CallBase &Call, Value *Bytes);
  Value *allocateShadow(CallBase &Call, Value *Primal, Value *Size);
  void allocate(CallBase &Call, const LibraryCall &Known);
  void release(CallBase &Call, const LibraryCall &Known);
  void callLibrary(CallBase &Call, const LibraryCall &Known);
  void callLinear(CallBase &Call, Function &Callee);
  void callText(CallBase &Call);
  void checkOpaque(CallBase &Call);
  void visitCallBase(CallBase &Call);
  void visitReturnInst(ReturnInst &Return);

  struct Loss {
    Instruction *Marker, *At;
    std::string Why;
    DiagnosticSeverity Severity;
  };

  Function &F;
  FunctionMap &Functions;
  LinearFunction &Out;
  const Activity &Active;
  Diagnostics &Diags;
  const DataLayout &DL;
  const BlockSet Returning;
  const bool Catches; ///< Some function of the program carries on after an exception.
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  SetVector<Instruction *> Added;
  DenseMap<std::tuple<Value *, uint64_t, Type *>, Value *> Derivatives;
  SmallVector<std::pair<Instruction *, Value *>> Replacements;
  SmallVector<Loss> Losses;
  Value *Scratch = nullptr, *Overlay = nullptr;
};

} // namespace adpass
