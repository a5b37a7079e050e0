// Work that a whole block does, at the start and the end of a kernel.
//
// A barrier at the start can't pair with one of the user's. Nor can one at the end, if the kernel
// has none. If it has, or shuffles, a thread that returns early must really leave. So there the
// threads are counted as they finish, and the last ones do the work.
#pragma once

#include "support/Remarks.h"
#include <map>

namespace adpass {

class ThreadBlock {
public:
  explicit ThreadBlock(Function &Kernel);

  /// Where each thread does what the others may rely on from the kernel's start.
  Instruction *start();
  /// Where each thread has finished with the kernel.
  Instruction *end() const { return Arrival ? Arrival : Return; }
  /// Where some lanes of one warp are, once all threads have passed end(); and those lanes.
  std::pair<Instruction *, Value *> last();

  /// A new shared variable, as a generic pointer. It starts as garbage unless \p Cleared.
  Value *allocate(uint64_t Bytes, const Twine &Name, bool Cleared);

  Function &Kernel;
  bool AllReturn = true; ///< Every thread is sure to reach end().
  bool Together = true;  ///< The threads may wait for each other there.
  bool HasDynamic = false;
  uint64_t OwnBytes = 0;                 ///< Of static shared memory, without the shadows.
  SmallVector<GlobalVariable *> Shadows; ///< Those in shared memory.

private:
  Instruction *Return, *Barrier = nullptr, *Arrival = nullptr, *AtLast = nullptr;
};

class ThreadBlocks {
public:
  ThreadBlock &of(Function &Kernel) { return All.try_emplace(&Kernel, Kernel).first->second; }

private:
  std::map<Function *, ThreadBlock> All;
};

/// The shared memory that \p G takes.
uint64_t sharedBytes(const GlobalVariable &G);

/// Inlines the \p Roots of derivatives into their kernels, where that lets the additions which are
/// left in them be summed over the block.
void sumOverBlocks(ArrayRef<Function *> Roots, ThreadBlocks &All, Remarks &Said);

/// Makes each kernel of \p M start with zeros in the shadows of its shared variables.
void lowerBlockShadows(Module &M, ThreadBlocks &All);

} // namespace adpass
