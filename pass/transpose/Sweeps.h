// Transpose: the linear steps, run backwards over the mirror image of the control flow.
//
// A linear function loses its steps and becomes the forward sweep. The reverse sweep follows it in
// the root, and is a function of its own elsewhere and in split mode:
//
//   R   f.forward(primals..., tangents..., ptr %tape, ptr %frame.out)
//   {adjoints of the tangent parameters} f.reverse(ptr %tape, ptr %frame, seeds of the results...)
//
// The reverse sweep names any primal value that it needs, meaning the one from the trip of each
// loop that it is undoing. That is not valid IR until storage has been planned.
#pragma once

#include "analyse/Overwrites.h"
#include "linearise/Steps.h"

namespace adpass {

/// A loop of the forward sweep and the loop that undoes it.
struct LoopPair {
  BasicBlock *Preheader, *Header, *Latch, *Exit;
  SmallVector<BasicBlock *> Blocks; ///< With those of inner loops.
  PHINode *Counter;                 ///< Counts trips from zero.
  Value *Last;                      ///< The counter's final value.
  bool Counted;                     ///< Last is known in the preheader.

  /// The reverse loop is entered from Enter, starts at Head, and returns there from Back.
  BasicBlock *Enter = nullptr, *Head = nullptr, *Back = nullptr;
  BasicBlock *Tail = nullptr; ///< Where each trip of the reverse loop ends.
  PHINode *ReverseCounter = nullptr;
  std::vector<LoopPair> Inner = {};

  /// Whether it should turn to checkpoints when its tape grows long. If so, its trips have records.
  enum { Never, IfInnerTapes, Always } Cut = Never;
  const Instruction *Obstacle = nullptr; ///< Why it can't.
  /// The record of the trip before, in the forward and in the reverse loop.
  PHINode *Previous = nullptr;
  Instruction *Earlier = nullptr;
};

struct Sweeps {
  Function *Forward, *Reverse; ///< The same for the root.
  Value *ForwardTape = nullptr, *ReverseTape = nullptr;
  SmallVector<BasicBlock *> ReverseBlocks = {};
  std::vector<LoopPair> Loops = {};
  MapVector<Function *, Function *> Untaped = {}; ///< Copies of callees that store nothing.
  bool LeavesEarly = false; ///< Some threads may miss a barrier that others come to.

  /// Whether the sweeps share the root function, as they don't in split mode.
  bool isRoot() const { return Forward == Reverse; }
  Argument *frameOut() const { return Forward->getArg(Forward->arg_size() - 1); }
  Argument *frameIn() const { return Reverse->getArg(1); }
};

/// Replaces the linear functions of \p P with their sweeps, the root's first. The postponed
/// stores move to the end of the root.
std::vector<Sweeps> transpose(Program &P, MutableArrayRef<LinearFunction> Linear,
                              const Overwrites &Order, Diagnostics &Diags);

} // namespace adpass
