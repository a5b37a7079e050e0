#include "host/Ledger.h"

namespace adpass::runtime {

/// A buffer keeps its tallies from one launch to the next, since each leaves them clear.
static Tally *talliesOf(History &H, Buffer &B, Scalar Kind) {
  char *&Memory = B.Tallies[static_cast<size_t>(Kind)];
  if (!Memory) {
    const size_t Bytes = (B.Bytes / bytesOf(Kind) + 1) * sizeof(Tally);
    CHECKED(cudaMemsetAsync, Memory = H.allocate(Bytes), 0, Bytes, B.Stream);
  }
  return reinterpret_cast<Tally *>(Memory);
}

Ledger::Ledger(History &H, const List<Buffer *> *Shadows, uint64_t Kinds, void *Stream)
    : Stream(Stream) {
  size_t Count = 0;
  for (const List<Buffer *> *Shadow = Shadows; Shadow; Shadow = Shadow->Next)
    Count += __builtin_popcountll(Kinds);
  if (!Count)
    return;
  const size_t Bytes = (Count + 1) * sizeof(Account);
  auto *Accounts = static_cast<Account *>(__builtin_alloca(Bytes)), *Next = Accounts;
  for (; Shadows; Shadows = Shadows->Next)
    for (uint64_t Rest = Kinds; Rest; Rest &= Rest - 1) {
      const auto Kind = static_cast<Scalar>(__builtin_ctzll(Rest));
      Buffer &B = *Shadows->Item;
      if (!B.Bytes)
        __adpass_fail("deterministic mode needs shadows in allocations that CUDA made");
      *Next++ = {B.Base, B.Bytes, Kind, talliesOf(H, B, Kind)};
      MostTallies = B.Bytes / bytesOf(Kind) > MostTallies ? B.Bytes / bytesOf(Kind) : MostTallies;
    }
  *Next = {};
  CHECKED(cudaMemcpyAsync, OnDevice = H.allocate(Bytes), Accounts, Bytes, HostToDevice, Stream);
}

void Ledger::settle(const Kernel &K) {
  constexpr unsigned Threads = 256, MostBlocks = 1 << 16;
  const unsigned Blocks =
      MostTallies / Threads < MostBlocks ? MostTallies / Threads + 1 : MostBlocks;
  void *Args[] = {&OnDevice};
  if (OnDevice)
    CHECKED(cudaLaunchKernel, &K.Handles[Settle], {Blocks, 1, 1}, {Threads, 1, 1}, Args, 0, Stream);
}

} // namespace adpass::runtime
