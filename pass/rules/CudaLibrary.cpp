// A function of the driver shares an entry with its counterpart in the runtime. Those that take a
// struct or three dimensions have bodies instead, in runtime/host/bodies/CudaBlocks.cpp.

#include "rules/CudaLibrary.h"

#include "llvm/ADT/StringExtras.h"

namespace adpass {

using runtime::DeviceToHost, runtime::HostToDevice;

// clang-format off
static const LibraryCall CudaCalls[] = {
    // Allocations.
    {"cudaMalloc cudaMallocManaged cuMemAlloc cuMemAllocManaged",
     Role::Allocate, "on", Space::Cuda},
    {"cudaMallocAsync cuMemAllocAsync", Role::Allocate, "ont", Space::Cuda},
    {"cudaMallocFromPoolAsync cuMemAllocFromPoolAsync", Role::Allocate, "on-t", Space::Cuda},
    {"cudaMallocPitch cuMemAllocPitch", Role::Allocate, "oPnh", Space::Cuda},
    {"cudaMallocHost cudaHostAlloc cuMemAllocHost cuMemHostAlloc",
     Role::Allocate, "on", Space::Pinned},
    {"cudaFree cudaFreeHost cuMemFree cuMemFreeHost", Role::Free, "d", Space::Cuda},
    {"cudaFreeAsync cuMemFreeAsync", Role::Free, "dt", Space::Cuda},

    // Copies.
    {"cudaMemcpy", Role::Copy, "dsnk", Space::Cuda},
    {"cudaMemcpyAsync", Role::Copy, "dsnkt", Space::Cuda},
    {"cudaMemcpy2D", Role::Copy, "dpsqnhk", Space::Cuda},
    {"cudaMemcpy2DAsync", Role::Copy, "dpsqnhkt", Space::Cuda},
    {"cudaMemcpyPeer cuMemcpyPeer", Role::Copy, "d-s-n", Space::Cuda},
    {"cudaMemcpyPeerAsync cuMemcpyPeerAsync", Role::Copy, "d-s-nt", Space::Cuda},
    {"cuMemcpy cuMemcpyDtoD", Role::Copy, "dsn", Space::Cuda},
    {"cuMemcpyAsync cuMemcpyDtoDAsync", Role::Copy, "dsnt", Space::Cuda},
    {"cuMemcpyHtoD", Role::Copy, "dsn", Space::Cuda, 1, HostToDevice},
    {"cuMemcpyHtoDAsync", Role::Copy, "dsnt", Space::Cuda, 1, HostToDevice},
    {"cuMemcpyDtoH", Role::Copy, "dsn", Space::Cuda, 1, DeviceToHost},
    {"cuMemcpyDtoHAsync", Role::Copy, "dsnt", Space::Cuda, 1, DeviceToHost},

    // What the bodies call.
    {"__adpass_allocate_rows_*", Role::Allocate, "oPnh", Space::Cuda},
    {"__adpass_copy_rows_*", Role::Copy, "dpsqnh----", Space::Cuda},
    {"__adpass_queue_copy_rows_*", Role::Copy, "dpsqnh----t", Space::Cuda},
    {"__adpass_fill_rows_*", Role::Fill, "dpvnh", Space::Cuda},
    {"__adpass_queue_fill_rows_*", Role::Fill, "dpvnht", Space::Cuda},
    {"__adpass_cuda_copy_as_written", Role::Inactive},
    {"__adpass_cuda_require_constant", Role::Guard, "d", Space::Cuda},

    // These write memory whose extent no entry can describe. A copy to an array needs no entry.
    {"cudaMemcpyFromArray* cudaMemcpy2DFromArray* cudaMemcpyBatch* cudaMemcpy3DBatch* cuMemcpyAtoD "
     "cuMemcpyAtoH* cuMemcpyBatch* cuMemcpy3DBatch*", Role::Refused},

    // Fills.
    {"cudaMemset cuMemsetD8", Role::Fill, "dvn", Space::Cuda},
    {"cuMemsetD16", Role::Fill, "dvn", Space::Cuda, 2},
    {"cuMemsetD32", Role::Fill, "dvn", Space::Cuda, 4},
    {"cudaMemsetAsync cuMemsetD8Async", Role::Fill, "dvnt", Space::Cuda},
    {"cuMemsetD16Async", Role::Fill, "dvnt", Space::Cuda, 2},
    {"cuMemsetD32Async", Role::Fill, "dvnt", Space::Cuda, 4},
    {"cudaMemset2D cuMemsetD2D8", Role::Fill, "dpvnh", Space::Cuda},
    {"cuMemsetD2D16", Role::Fill, "dpvnh", Space::Cuda, 2},
    {"cuMemsetD2D32", Role::Fill, "dpvnh", Space::Cuda, 4},
    {"cudaMemset2DAsync cuMemsetD2D8Async", Role::Fill, "dpvnht", Space::Cuda},
    {"cuMemsetD2D16Async", Role::Fill, "dpvnht", Space::Cuda, 2},
    {"cuMemsetD2D32Async", Role::Fill, "dpvnht", Space::Cuda, 4},

    // Launches and variables.
    {"__device_stub__ __adpass_launch_reverse __adpass_launch_before_unknown "
     "__adpass_variable_address cudaFuncSetAttribute cudaFuncSetCacheConfig",
     Role::Inactive, "", Space::Cuda},
    {"cudaFuncGetAttributes cudaOccupancyMaxActiveBlocks* cudaGetDeviceProperties cudaGetSymbolSize",
     Role::Inactive, "w", Space::Cuda},
    {"__adpass_launch __adpass_launch_record", Role::Launch, "", Space::Cuda},
    {"__adpass_launch_before_write", Role::Upkeep, "dt", Space::Cuda},
    {"cudaMemcpyToSymbol cudaMemcpyToSymbolAsync", Role::Raised, "y", Space::Cuda},
    {"cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync", Role::Raised, "-y", Space::Cuda},
    {"cudaGetSymbolAddress", Role::Raised, "oy", Space::Cuda},
    {"__adpass_variable_open", Role::Allocate, "ony", Space::Cuda},
    {"__adpass_variable_close", Role::Free, "dy"},

    // Streams, events and contexts. A query that succeeds is as good as a wait.
    {"cudaStreamCreate* cudaEventCreate* cudaEventElapsedTime* cudaGetDevice cudaGetDeviceCount "
     "cudaDeviceGetAttribute cudaDeviceCanAccessPeer cudaPointerGetAttributes cuStreamCreate* "
     "cuEventCreate cuEventElapsedTime cuDeviceGet cuDeviceGetCount cuDeviceGetAttribute "
     "cuDeviceCanAccessPeer cuDevicePrimaryCtxRetain cuCtxGetCurrent cuCtxGetDevice "
     "cuPointerGetAttribute", Role::Inactive, "w", Space::Cuda},
    {"cudaStreamDestroy cudaEventDestroy cuStreamDestroy cuEventDestroy cuDevicePrimaryCtxRelease",
     Role::Destroy, "", Space::Cuda},
    {"cudaEventRecord cudaEventRecordWithFlags cuEventRecord cuEventRecordWithFlags",
     Role::Record, "et", Space::Cuda},
    {"cudaStreamWaitEvent cuStreamWaitEvent", Role::StreamWait, "te", Space::Cuda},
    {"cudaDeviceSynchronize cudaStreamSynchronize cudaEventSynchronize cudaStreamQuery "
     "cudaEventQuery cuCtxSynchronize cuStreamSynchronize cuEventSynchronize cuStreamQuery "
     "cuEventQuery", Role::HostWait, "", Space::Cuda},
    {"cudaGetLastError cudaPeekAtLastError cudaGetErrorString cudaGetErrorName "
     "cudaMemPrefetchAsync* cudaMemAdvise* __cudaPushCallConfiguration cuInit cuMemPrefetchAsync "
     "cuMemAdvise", Role::Inactive, "", Space::Cuda},
    {"cuGetErrorString cuGetErrorName", Role::Inactive, "-w", Space::Cuda},
    {"cudaDeviceReset cudaStreamBeginCapture cuStreamBeginCapture cuCtxDestroy "
     "cuDevicePrimaryCtxReset", Role::Refused},
};
// clang-format on

ArrayRef<LibraryCall> cudaLibrary() { return CudaCalls; }

bool isCudaName(StringRef Name) {
  return (Name.consume_front("cuda") || Name.consume_front("cu")) && !Name.empty() &&
         isUpper(Name.front());
}

bool usesDriverMemory(const Module &M) {
  return any_of(M, [](const Function &F) { return F.getName().starts_with("cuMem"); });
}

bool isPerThread(StringRef Name) { return Name.ends_with("_ptsz") || Name.ends_with("_ptds"); }

StringRef withoutCudaSuffixes(StringRef Name) {
  for (const StringRef Suffix : {"_ptsz", "_ptds", "_v2"})
    Name.consume_back(Suffix);
  return Name;
}

} // namespace adpass
