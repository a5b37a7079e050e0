//===- Device.cpp - The state that all of the runtime shares --------------===//

#include "runtime/Device.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

using namespace adpass::emu;

Status adpass::emu::StickyStatus = Status::Success;

static uint64_t numberFromEnvironment(const char *Name) {
  const char *Text = std::getenv(Name);
  if (!Text)
    return 0;
  char *End = nullptr;
  uint64_t Value = std::strtoull(Text, &End, 10);
  if (*End) {
    std::fprintf(stderr, "adpass-emu: error: %s must be a number, not '%s'\n", Name, Text);
    stopProgram();
  }
  return Value;
}

const Settings &adpass::emu::settings() {
  static const Settings Read = {numberFromEnvironment("ADPASS_EMU_SEED"),
                                numberFromEnvironment("ADPASS_EMU_FAIL_ALLOCATION"),
                                std::max<uint64_t>(numberFromEnvironment("ADPASS_EMU_DEVICES"), 1),
                                numberFromEnvironment("ADPASS_EMU_LEAKS") != 0};
  return Read;
}

Context *adpass::emu::primaryContext(int Device) {
  if (Device < 0 || static_cast<uint64_t>(Device) >= settings().Devices)
    return nullptr;
  return &instance<std::map<int, Context>>().try_emplace(Device, Context{Device}).first->second;
}

std::vector<Context *> &adpass::emu::contextStack() {
  // Not destroyed with its thread: the main thread's static destructors run later.
  return instance<std::map<std::thread::id, std::vector<Context *>>>()[std::this_thread::get_id()];
}

Context &adpass::emu::currentContext() {
  return contextStack().empty() ? *primaryContext(0) : *contextStack().back();
}

uint32_t adpass::emu::randomBelow(uint32_t Bound) {
  // A counter with its bits mixed, so that neighbouring seeds differ from the first draw.
  constexpr uint64_t Odd = 0x9E3779B97F4A7C15;
  static uint64_t Counter = settings().Seed << 32;
  uint64_t Bits = ++Counter * Odd;
  Bits = (Bits ^ (Bits >> 32)) * Odd;
  return ((Bits >> 32) * Bound) >> 32;
}

Status &adpass::emu::lastStatus() {
  static thread_local Status Last = Status::Success;
  return Last;
}

std::recursive_mutex &adpass::emu::deviceLock() { return instance<std::recursive_mutex>(); }

void adpass::emu::stopProgram() {
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}
