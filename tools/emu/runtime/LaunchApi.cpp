//===- LaunchApi.cpp - The runtime API that launches kernels --------------===//

#include "runtime/Grid.h"
#include "runtime/Registry.h"
#include "runtime/Streams.h"

#include <algorithm>
#include <thread>

using namespace adpass::emu;

namespace {

/// What stands between <<< and >>>.
struct Configuration {
  Dim3 GridSize, BlockSize;
  size_t SharedBytes;
  Stream *Handle;
};

} // namespace

/// A stack, because a launch's arguments are evaluated after the push and may launch too.
static std::vector<Configuration> &pushedConfigurations() {
  // Not destroyed with its thread: the main thread's static destructors run later and may launch.
  using PerThread = std::unordered_map<std::thread::id, std::vector<Configuration>>;
  std::scoped_lock Hold(deviceLock());
  return instance<PerThread>()[std::this_thread::get_id()];
}

EMU_EXPORT unsigned __cudaPushCallConfiguration(Dim3 GridSize, Dim3 BlockSize, size_t SharedBytes,
                                                Stream *Handle) {
  pushedConfigurations().push_back({GridSize, BlockSize, SharedBytes, Handle});
  return 0;
}

EMU_EXPORT Status __cudaPopCallConfiguration(Dim3 *GridSize, Dim3 *BlockSize, size_t *SharedBytes,
                                             Stream **Handle) {
  // With nothing pushed, the empty grid makes the launch fail.
  Configuration Top = {};
  if (std::vector<Configuration> &Pushed = pushedConfigurations(); !Pushed.empty()) {
    Top = Pushed.back();
    Pushed.pop_back();
  }
  *GridSize = Top.GridSize;
  *BlockSize = Top.BlockSize;
  *SharedBytes = Top.SharedBytes;
  *Handle = Top.Handle;
  return Status::Success;
}

static RegisteredKernel *findKernel(const void *Stub) {
  auto &Kernels = instance<Registry>().Kernels;
  auto Found = Kernels.find(Stub);
  return Found == Kernels.end() ? nullptr : &Found->second;
}

static bool fits(Dim3 Size, Dim3 Limit) {
  return Size.volume() && Size.X <= Limit.X && Size.Y <= Limit.Y && Size.Z <= Limit.Z;
}

EMU_EXPORT Status cudaLaunchKernel(const void *Stub, Dim3 GridSize, Dim3 BlockSize,
                                   void **Arguments, size_t SharedBytes, Stream *Handle) {
  return streamCall(Handle, [&](Stream &Queue) {
    const RegisteredKernel *Found = findKernel(Stub);
    if (!Found)
      return Status::InvalidDeviceFunction;
    const Kernel &Code = *Found->Code;
    if (!fits(GridSize, {INT32_MAX, UINT16_MAX, UINT16_MAX}) ||
        !fits(BlockSize, {1024, 1024, 64}) || BlockSize.volume() > Code.MaxThreads)
      return Status::InvalidConfiguration;
    if (SharedBytes > Found->MaxDynamicSharedBytes)
      return Status::InvalidValue;

    std::vector<std::string> Copies;
    Copies.reserve(Code.NumParameters);
    for (uint64_t Index = 0; Index < Code.NumParameters; ++Index)
      Copies.emplace_back(static_cast<const char *>(Arguments[Index]), Code.ParameterBytes[Index]);
    Launch Shape = {&Code, GridSize, BlockSize, Found->In->DynamicSharedOffset, SharedBytes};
    instance<Streams>().enqueue(Queue, [Shape, Copies = std::move(Copies)]() mutable {
      std::vector<void *> Pointers;
      Pointers.reserve(Copies.size());
      for (std::string &Copy : Copies)
        Pointers.push_back(Copy.data());
      runGrid(Shape, Pointers.data());
    });
    return Status::Success;
  });
}

EMU_PER_THREAD(cudaLaunchKernel,
               cudaLaunchKernel(Stub, GridSize, BlockSize, Arguments, SharedBytes, Handle),
               const void *Stub, Dim3 GridSize, Dim3 BlockSize, void **Arguments,
               size_t SharedBytes, Stream *Handle)

EMU_EXPORT Status cudaFuncSetAttribute(const void *Stub, int Attribute, int Value) {
  constexpr int MaxDynamicSharedMemorySize = 8;
  constexpr uint64_t LargestShared = 227 << 10;
  return apiCall([&] {
    RegisteredKernel *Found = findKernel(Stub);
    if (!Found)
      return Status::InvalidDeviceFunction;
    // The other attributes are hints about speed.
    if (Attribute != MaxDynamicSharedMemorySize)
      return Status::Success;
    if (Value < 0 || Value + Found->Code->StaticSharedBytes > LargestShared)
      return Status::InvalidValue;
    Found->MaxDynamicSharedBytes = Value;
    return Status::Success;
  });
}

/// The leading fields of cudaFuncAttributes. The rest describe machine code, and are left alone.
struct FunctionAttributes {
  size_t SharedBytes, ConstantBytes, LocalBytes;
  int MaxThreads, Registers, PtxVersion, BinaryVersion, CachesInL1, MaxDynamicSharedBytes;
};

EMU_EXPORT Status cudaFuncGetAttributes(FunctionAttributes *Result, const void *Stub) {
  return apiCall([&] {
    const RegisteredKernel *Found = findKernel(Stub);
    if (!Found)
      return Status::InvalidDeviceFunction;
    *Result = {};
    Result->SharedBytes = Found->Code->StaticSharedBytes;
    Result->MaxThreads = Found->Code->MaxThreads;
    Result->PtxVersion = Result->BinaryVersion = Found->In->Architecture;
    Result->MaxDynamicSharedBytes = Found->MaxDynamicSharedBytes;
    return Status::Success;
  });
}

EMU_EXPORT Status cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Result, const void *Stub, int Threads, size_t /*SharedBytes*/, unsigned /*Flags*/) {
  constexpr int ThreadsPerMultiprocessor = 2048;
  return apiCall([&] {
    if (!findKernel(Stub))
      return Status::InvalidDeviceFunction;
    if (Threads <= 0)
      return Status::InvalidValue;
    *Result = std::min<int>(ResidentBlocks, ThreadsPerMultiprocessor / Threads);
    return Status::Success;
  });
}
