//===- Fiber.h - A stack, and the switch to it ----------------------------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_FIBER_H
#define ADPASS_TOOLS_EMU_RUNTIME_FIBER_H

#include <cstddef>
#include <cstdint>

namespace adpass::emu {

/// A fiber runs from resume() until it calls suspend(). Its stack is a thread's local memory.
class Fiber {
public:
  /// The hardware gives a thread 512 KB; the rest is for the runtime's own calls.
  static constexpr size_t StackBytes = size_t{1} << 20;

  Fiber();
  ~Fiber();
  Fiber(const Fiber &) = delete;
  Fiber &operator=(const Fiber &) = delete;

  /// Makes the next resume() enter \p Entry, which must not return.
  void restart(void (*Entry)());
  void resume();
  void suspend();

  bool holds(uintptr_t Address) const {
    return Address - reinterpret_cast<uintptr_t>(Stack) < StackBytes;
  }

private:
  char *Stack;
  /// The stack pointer of the side that is not running.
  void *Other = nullptr;
};

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_RUNTIME_FIBER_H
