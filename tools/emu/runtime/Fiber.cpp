//===- Fiber.cpp - A stack, and the switch to it --------------------------===//
//
// A switch pushes the callee-saved registers, exchanges the stack pointer, and pops the other
// side's. swapcontext would do, but for the system call that it makes each time.
//
//===----------------------------------------------------------------------===//

#include "runtime/Fiber.h"
#include "runtime/Memory.h"

#include <algorithm>
#include <sys/mman.h>

using namespace adpass::emu;

extern "C" void adpassEmuSwitchStacks(void **Other);
asm(R"(
  .pushsection .text
  .globl adpassEmuSwitchStacks
  .hidden adpassEmuSwitchStacks
  .type adpassEmuSwitchStacks, @function
adpassEmuSwitchStacks:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov (%rdi), %rax
  mov %rsp, (%rdi)
  mov %rax, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .popsection
)");

Fiber::Fiber() : Stack(reserveAddresses(StackBytes, PROT_READ | PROT_WRITE)) {
  mprotect(Stack, PageBytes, PROT_NONE);
}

Fiber::~Fiber() { munmap(Stack, StackBytes); }

void Fiber::restart(void (*Entry)()) {
  // Stacks that all start at one offset in their pages would compete for a few cache sets.
  size_t Stagger = reinterpret_cast<uintptr_t>(Stack) / StackBytes % 256 * 192;
  // Six registers, the address that the switch returns to, and a null return address for Entry.
  // The null frame pointer among them ends the chain of frames.
  void **Frame = reinterpret_cast<void **>(Stack + StackBytes - Stagger) - 8;
  std::fill_n(Frame, 8, nullptr);
  Frame[6] = reinterpret_cast<void *>(Entry);
  Other = static_cast<void *>(Frame);
}

void Fiber::resume() { adpassEmuSwitchStacks(&Other); }

void Fiber::suspend() { adpassEmuSwitchStacks(&Other); }
