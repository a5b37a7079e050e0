// Sums that are put off: in a thread's register, and then in its block's shared memory.

#include "device/Atomics.h"

using namespace adpass::runtime;

namespace {

/// Sums over those of \p Lanes that share the first one's address. The others add for themselves.
template <class T> ALWAYS_INLINE Owed<T> combine(unsigned Lanes, Owed<T> Own) {
  const unsigned Candidates = __nvvm_vote_ballot_sync(Lanes, isShareable(Own.Address));
  T *Common = Candidates ? fromLane(Lanes, Own.Address, __builtin_ctz(Candidates)) : nullptr;
  const bool Joins = Own.Address == Common;
  if (Own.Address && !Joins)
    add<T>(Own.Address, Own.Sum);
  return {Common, sumOver(Lanes, Joins ? Own.Sum : 0)};
}

// NOLINTNEXTLINE(llvm-prefer-static-over-anonymous-namespace): it stays beside its callers.
template <class T> __attribute__((noinline, cold)) void evictUniform(T *Address, Wide<T> Amount) {
  const unsigned Lanes = __nvvm_activemask();
  if (const Owed<T> All = combine<T>(Lanes, {Address, Amount}); !(Lanes & lanesBelow()))
    add<T>(All.Address, All.Sum);
  // A lane that goes on to read the shadow must find its own part there.
  __nvvm_bar_warp_sync(Lanes);
}

template <class T>
ALWAYS_INLINE void hold(Owed<T> *Held, T *Address, Wide<T> Amount, bool Uniform = false) {
  if (Address != Held->Address) {
    if (!Address)
      return;
    // A variable of the thread is read without asking what is held.
    if (__nvvm_isspacep_local(Address))
      return void(add<T>(Address, Amount));
    if (Held->Address)
      Uniform ? evictUniform(Held->Address, Held->Sum) : void(add<T>(Held->Address, Held->Sum));
    *Held = {Address, 0};
  }
  Held->Sum += Amount;
}

/// What is owed to \p Address. Adding a negative zero changes nothing.
template <class T> ALWAYS_INLINE T peek(const Owed<T> *Held, const T *Address) {
  return Held->Address == Address ? T(Held->Sum) : T(-0.0);
}

template <class T> ALWAYS_INLINE T claim(Owed<T> *Held, T *Address) {
  const T Sum = peek(Held, Address);
  // With its address gone too, nothing is added later to what has replaced the shadow.
  if (Held->Address == Address)
    *Held = {};
  return Sum;
}

/// Where no barrier orders the accesses to a slot, the count of finished threads does. They are
/// atomic all the same, since compute-sanitizer's racecheck knows of no order but a barrier's.
template <class T> ALWAYS_INLINE Owed<T> exchange(Owed<T> &Slot, Owed<T> New) {
  Owed<T> Old;
  __scoped_atomic_exchange(&Slot.Address, &New.Address, &Old.Address, __ATOMIC_RELAXED,
                           __MEMORY_SCOPE_WRKGRP);
  __scoped_atomic_exchange(&Slot.Sum, &New.Sum, &Old.Sum, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  return Old;
}

/// Each warp has a slot of its own, since floating-point atomics on shared memory are retry loops.
/// Unless its lanes come \p Together, the slot starts as zeros and they may come in parts.
template <class T> ALWAYS_INLINE void blockAdd(Owed<T> *Slots, Owed<T> Own, bool Together) {
  static_assert(sizeof(Owed<T>) * 32 == adpass::runtime::BlockSumBytes);
  const unsigned Lanes = Together ? __nvvm_vote_ballot_sync(WholeWarp, true) : __nvvm_activemask();
  const Owed<T> All = combine(Lanes, Own);
  Owed<T> &Slot = Slots[threadInBlock() / 32];
  T *Owner = nullptr;
  if ((Lanes & lanesBelow()) || !(Together || All.Address))
    return;
  if (Together)
    Slot = All;
  else if (Lanes == WholeWarp)
    exchange(Slot, All);
  else if (__scoped_atomic_compare_exchange_n(&Slot.Address, &Owner, All.Address, false,
                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                              __MEMORY_SCOPE_WRKGRP) ||
           Owner == All.Address)
    __scoped_atomic_fetch_add(&Slot.Sum, All.Sum, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  else
    add<T>(All.Address, All.Sum);
}

/// \p Lanes, which finished last, share out the slots and add them up. Returns the total to the
/// first of them.
template <class T> ALWAYS_INLINE Owed<T> blockTotal(Owed<T> *Slots, unsigned Lanes, bool Together) {
  Owed<T> Mine{};
  if (Together && lane() * 32 < threadsInBlock())
    Mine = Slots[lane()];
#pragma nounroll
  for (unsigned Warp = __builtin_popcount(Lanes & lanesBelow());
       !Together && Warp * 32 < threadsInBlock(); Warp += __builtin_popcount(Lanes)) {
    const Owed<T> Slot = exchange(Slots[Warp], {});
    hold(&Mine, Slot.Address, Slot.Sum);
  }
  const Owed<T> All = combine(Lanes, Mine);
  return Lanes & lanesBelow() ? Owed<T>{} : All;
}

/// Waits for the line by a load. If the address is the thread's \p Own in any launch of one
/// dimension, that does for the exchange too.
template <class T> ALWAYS_INLINE T peekAndTake(T *Address, bool Own) {
  const T Seen = *static_cast<volatile T *>(Address);
  if (Seen == T(0))
    return 0;
  if (!Own || !isFlatLaunch())
    return take(Address, T(0));
  *Address = 0;
  return Seen;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DEFINE_FOR(T)                                                                              \
  ADPASS_INLINE T __adpass_shadow_add_##T(T *Address, T Amount) { return add(Address, Amount); }   \
  ADPASS_INLINE T __adpass_shadow_take_##T(T *Address, T New) { return take(Address, New); }       \
  ADPASS_INLINE T __adpass_shadow_peek_and_take_##T(T *Address, int Own) {                         \
    return peekAndTake(Address, Own);                                                              \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_hold_##T(Owed<T> *Held, T *Address, T Amount, int Uniform) {  \
    hold(Held, Address, Amount, Uniform);                                                          \
  }                                                                                                \
  ADPASS_INLINE T __adpass_shadow_peek_##T(Owed<T> *Held, T *Address) {                            \
    return peek(Held, Address);                                                                    \
  }                                                                                                \
  ADPASS_INLINE T __adpass_shadow_claim_##T(Owed<T> *Held, T *Address) {                           \
    return claim(Held, Address);                                                                   \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_block_add_##T(Owed<T> *Slots, Owed<T> *Held, int Together) {  \
    blockAdd(Slots, *Held, Together);                                                              \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_block_total_##T(Owed<T> *Slots, Owed<T> *Held,                \
                                                     unsigned Lanes, int Together) {               \
    *Held = blockTotal(Slots, Lanes, Together);                                                    \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_release_##T(Owed<T> *Held) {                                  \
    if (Held->Address)                                                                             \
      add<T>(Held->Address, Held->Sum);                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_FOR(half)
DEFINE_FOR(bfloat)
DEFINE_FOR(float)
DEFINE_FOR(double)
