//===- Streams.h - Device work, put off until something waits for it ------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_STREAMS_H
#define ADPASS_TOOLS_EMU_RUNTIME_STREAMS_H

#include "runtime/Device.h"

#include <functional>
#include <memory>
#include <vector>

namespace adpass::emu {

constexpr uintptr_t LegacyHandle = 1, PerThreadHandle = 2;

struct Task;
using TaskRef = std::shared_ptr<Task>;

struct Task {
  std::function<void()> Work;
  std::vector<TaskRef> Needs;
  bool IsDone = false;
};

struct Stream {
  /// Whether it waits for the default stream, and the default stream for it.
  bool IsBlocking = true;
  TaskRef Last;
};

/// Runs a task, after all that it needs and nothing else. A null task is already done.
void finish(const TaskRef &Goal);

class Streams {
public:
  Stream *create(bool IsBlocking);
  void destroy(Stream *Handle);

  /// The stream that a cudaStream_t stands for, or null if it is not a live one.
  Stream *resolve(Stream *Handle);

  /// Adds work to a stream. It also waits for \p After.
  TaskRef enqueue(Stream &Queue, std::function<void()> Work = nullptr, TaskRef After = nullptr);

  void finishAll();

private:
  template <class Action> void forEach(const Action &Visit);

  Stream Default, PerThread;
  std::vector<std::unique_ptr<Stream>> Created;
  /// Streams that were destroyed with work still to do.
  std::vector<std::unique_ptr<Stream>> Destroyed;
};

/// Runs the body of an API function that takes a stream.
template <class Body> Status streamCall(Stream *Handle, const Body &Run) {
  return apiCall([&] {
    Stream *Queue = instance<Streams>().resolve(Handle);
    return Queue ? Run(*Queue) : Status::InvalidResourceHandle;
  });
}

/// What \p Handle means in code that is compiled for per-thread default streams.
inline Stream *orPerThread(Stream *Handle) {
  return Handle ? Handle : reinterpret_cast<Stream *>(PerThreadHandle);
}

} // namespace adpass::emu

/// Defines a function that takes a stream `Handle`, for both kinds of default stream.
#define EMU_ON_STREAM(Name, Body, ...)                                                             \
  EMU_EXPORT Status Name(__VA_ARGS__) { return Body; }                                             \
  EMU_PER_THREAD(Name, Body, __VA_ARGS__)
#define EMU_PER_THREAD(Name, Body, ...)                                                            \
  EMU_EXPORT Status Name##_ptsz(__VA_ARGS__) {                                                     \
    Handle = orPerThread(Handle);                                                                  \
    return Body;                                                                                   \
  }

#endif // ADPASS_TOOLS_EMU_RUNTIME_STREAMS_H
