//===- Streams.cpp - Device work, put off until something waits for it ----===//
//
// Work forms a graph whose edges are exactly the orderings that CUDA promises. Nothing runs until
// the host waits, and then only what that wait depends on, so a missing wait leaves stale or
// poisoned data to be read. Where the graph leaves a choice, seed 0 takes the stream that was
// created last, and other seeds choose at random.
//
//===----------------------------------------------------------------------===//

#include "runtime/Streams.h"
#include "runtime/Device.h"

#include <algorithm>

using namespace adpass::emu;

static bool isPending(const TaskRef &Work) { return Work && !Work->IsDone; }

void adpass::emu::finish(const TaskRef &Goal) {
  // A stream may hold more tasks than the call stack has room for.
  std::vector<TaskRef> Path = {Goal};
  while (!Path.empty()) {
    TaskRef Top = Path.back();
    if (!isPending(Top)) {
      Path.pop_back();
    } else if (std::vector<TaskRef> &Needs = Top->Needs; !Needs.empty()) {
      if (settings().Seed)
        std::swap(Needs[randomBelow(Needs.size())], Needs.back());
      Path.push_back(std::move(Needs.back()));
      Needs.pop_back();
    } else {
      Top->IsDone = true;
      if (Top->Work && StickyStatus == Status::Success)
        Top->Work();
      Top->Work = nullptr;
    }
  }
}

static auto findStream(std::vector<std::unique_ptr<Stream>> &Among, const Stream *Handle) {
  // NOLINTNEXTLINE(llvm-use-ranges): the runtime does not use LLVM.
  return std::find_if(Among.begin(), Among.end(),
                      [&](const std::unique_ptr<Stream> &Each) { return Each.get() == Handle; });
}

Stream *Streams::create(bool IsBlocking) {
  return Created.emplace_back(std::make_unique<Stream>(Stream{IsBlocking, nullptr})).get();
}

void Streams::destroy(Stream *Handle) {
  auto Found = findStream(Created, Handle);
  if (Found == Created.end())
    return;
  if (isPending(Handle->Last))
    Destroyed.push_back(std::move(*Found));
  Created.erase(Found);
}

Stream *Streams::resolve(Stream *Handle) {
  auto Number = reinterpret_cast<uintptr_t>(Handle);
  if (Number <= LegacyHandle)
    return &Default;
  if (Number == PerThreadHandle)
    return &PerThread;
  return findStream(Created, Handle) == Created.end() ? nullptr : Handle;
}

template <class Action> void Streams::forEach(const Action &Visit) {
  Visit(Default);
  Visit(PerThread);
  for (const auto *List : {&Destroyed, &Created})
    for (const std::unique_ptr<Stream> &Each : *List)
      Visit(*Each);
}

TaskRef Streams::enqueue(Stream &Queue, std::function<void()> Work, TaskRef After) {
  auto Added = std::make_shared<Task>(Task{std::move(Work), {std::move(After)}});
  forEach([&](const Stream &Other) {
    bool WithDefault = &Queue == &Default || &Other == &Default;
    bool IsOrdered = &Other == &Queue || (WithDefault && Queue.IsBlocking && Other.IsBlocking);
    if (IsOrdered && isPending(Other.Last))
      Added->Needs.push_back(Other.Last);
  });
  return Queue.Last = Added;
}

void Streams::finishAll() {
  auto All = std::make_shared<Task>();
  forEach([&](const Stream &Each) { All->Needs.push_back(Each.Last); });
  Destroyed.clear();
  finish(All);
}
