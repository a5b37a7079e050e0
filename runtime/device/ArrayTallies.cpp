// The tallies of the elements of arrays: those in shared memory, and those in a ledger.

#include "KernelInterface.h"
#include "device/Tally.h"

using namespace adpass::runtime;

/// The tally of a number in \p Ledger, or null.
ADPASS_INLINE Tally *__adpass_shadow_find(const Account *Ledger, char *Address, Scalar Kind) {
  for (; Ledger && Ledger->Bytes; ++Ledger)
    if (const uint64_t Offset = Address - Ledger->Shadow;
        Offset < Ledger->Bytes && Ledger->Kind == Kind)
      return Ledger->Tallies + Offset / bytesOf(Kind);
  return nullptr;
}

ADPASS_API void __adpass_ledger_settle(const Account *Ledger) {
  const uint64_t Threads = __nvvm_read_ptx_sreg_ntid_x();
  for (; Ledger->Bytes; ++Ledger)
    for (uint64_t I = __nvvm_read_ptx_sreg_ctaid_x() * Threads + __nvvm_read_ptx_sreg_tid_x();
         I < Ledger->Bytes / bytesOf(Ledger->Kind);
         I += __nvvm_read_ptx_sreg_nctaid_x() * Threads) {
      const Scalar Kind = Ledger->Kind;
      Tally *Sum = Ledger->Tallies + I;
      char *Address = Ledger->Shadow + I * bytesOf(Kind);
      Kind == Scalar::Double  ? settle<double>(Sum, Address)
      : Kind == Scalar::Float ? settle<float>(Sum, Address)
      : Kind == Scalar::Half  ? settle<half>(Sum, Address)
                              : settle<bfloat>(Sum, Address);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DEFINE_FOR(T)                                                                              \
  ADPASS_API void __adpass_shadow_tally_##T(Tally *Sum, T *Address, T Amount, Spread Guess) {      \
    addToTally(Sum, static_cast<Wide<T>>(Amount), Guess);                                          \
    if (!Sum)                                                                                      \
      add(Address, Amount);                                                                        \
  }                                                                                                \
  ADPASS_INLINE T __adpass_shadow_read_tally_##T(Tally *Sum, int Taken) {                          \
    return static_cast<Wide<T>>(readTally(Sum, Taken));                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_FOR(half)
DEFINE_FOR(bfloat)
DEFINE_FOR(float)
DEFINE_FOR(double)
