#include "rules/CudaLibrary.h"

namespace adpass {

// clang-format off
static const LibraryCall Table[] = {
    // The CUDA runtime's memory.
    {"cudaMalloc cudaMallocManaged", Role::Allocate, "on", Space::Cuda},
    {"cudaMallocAsync", Role::Allocate, "ont", Space::Cuda},
    {"cudaMallocPitch", Role::Allocate, "oPnh", Space::Cuda},
    {"cudaMallocHost cudaHostAlloc", Role::Allocate, "on", Space::Pinned},
    {"cudaFree cudaFreeHost", Role::Free, "d", Space::Cuda},
    {"cudaFreeAsync", Role::Free, "dt", Space::Cuda},
    {"cudaMemcpy", Role::Copy, "dsnk", Space::Cuda},
    {"cudaMemcpyAsync", Role::Copy, "dsnkt", Space::Cuda},
    {"cudaMemcpy2D", Role::Copy, "dpsqnhk", Space::Cuda},
    {"cudaMemcpy2DAsync", Role::Copy, "dpsqnhkt", Space::Cuda},
    {"cudaMemset", Role::Fill, "dvn", Space::Cuda},
    {"cudaMemsetAsync", Role::Fill, "dvnt", Space::Cuda},
    {"cudaMemset2D", Role::Fill, "dpvnh", Space::Cuda},
    {"cudaMemset2DAsync", Role::Fill, "dpvnht", Space::Cuda},

    // Its streams and events. A query that succeeds is as good as a wait.
    {"cudaStreamCreate* cudaEventCreate* cudaEventElapsedTime* cudaGetDevice cudaGetDeviceCount "
     "cudaDeviceGetAttribute cudaPointerGetAttributes", Role::Inactive, "w", Space::Cuda},
    {"cudaStreamDestroy cudaEventDestroy", Role::Destroy, "", Space::Cuda},
    {"cudaEventRecord cudaEventRecordWithFlags", Role::Record, "et", Space::Cuda},
    {"cudaStreamWaitEvent", Role::StreamWait, "te", Space::Cuda},
    {"cudaDeviceSynchronize cudaStreamSynchronize cudaEventSynchronize cudaStreamQuery "
     "cudaEventQuery", Role::HostWait, "", Space::Cuda},
    {"cudaGetLastError cudaPeekAtLastError cudaGetErrorString cudaGetErrorName "
     "cudaMemPrefetchAsync* cudaMemAdvise* __cudaPushCallConfiguration",
     Role::Inactive, "", Space::Cuda},
    {"cudaDeviceReset cudaStreamBeginCapture", Role::Refused},
};
// clang-format on

ArrayRef<LibraryCall> cudaLibrary() { return Table; }

} // namespace adpass
