#include "device/AddKernel.h"

#include "device/Update.h"

using namespace adpass::runtime;

template <class T> static void addTo(T *Address, T Amount) {
  __atomic_fetch_add(Address, Amount, __ATOMIC_RELAXED);
}

static void addTo(__bf16 *Address, __bf16 Amount) {
  updateShort(Address, [=](__bf16 Old) { return Old + Amount; });
}

/// Copies from one source may be undone on several streams at once, so the additions are atomic.
template <class T> static void add(const AddJob &Job) {
  const uint64_t PerRow = Job.Rounds * Job.First.Count, Threads = __nvvm_read_ptx_sreg_ntid_x();
  for (uint64_t I = __nvvm_read_ptx_sreg_ctaid_x() * Threads + __nvvm_read_ptx_sreg_tid_x();
       I < Job.Rows * PerRow; I += __nvvm_read_ptx_sreg_nctaid_x() * Threads) {
    const uint64_t Row = I / PerRow, Round = I % PerRow / Job.First.Count;
    const uint64_t Offset = Job.First.Offset + Round * Job.Period + I % Job.First.Count * sizeof(T);
    if (Offset + sizeof(T) <= Job.Bytes)
      addTo(reinterpret_cast<T *>(Job.To + Row * Job.ToPitch + Offset),
            *reinterpret_cast<const T *>(Job.From + Row * Job.FromPitch + Offset));
  }
}

extern "C" __attribute__((nvptx_kernel)) void __adpass_add(AddJob Job) {
  switch (Job.First.Kind) {
  case Scalar::Half:
    return add<_Float16>(Job);
  case Scalar::BFloat:
    return add<__bf16>(Job);
  case Scalar::Float:
    return add<float>(Job);
  default:
    return add<double>(Job);
  }
}
