// Additions to shadows that threads share, at each level: thread, warp and block.
//
// Any of these may run under divergence, so they work among whichever lanes arrive together. A null
// address means that a lane has nothing to add.

#include "device/Threads.h"
#include "device/Update.h"

using namespace adpass::runtime;

namespace {

template <class T> using InGlobal = __attribute__((address_space(1))) T;

/// 16-bit numbers are summed as floats, and rounded when they reach memory.
template <class T> using Wide = decltype(T() + 0.0F);

/// What is owed to an address, by a thread or by a block.
template <class T> struct Owed {
  T *Address;
  Wide<T> Sum;
};

/// An atomic on local memory is illegal, and not needed.
template <class T> ALWAYS_INLINE T add(T *Address, T Amount) {
  if (__builtin_expect(__nvvm_isspacep_local(Address), false)) {
    const T Old = *Address;
    *Address = Old + Amount;
    return Old;
  }
  if (__builtin_expect(__nvvm_isspacep_shared(Address), false))
    return __scoped_atomic_fetch_add((__attribute__((address_space(3))) T *)Address, Amount,
                                     __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  return __scoped_atomic_fetch_add((InGlobal<T> *)Address, Amount, __ATOMIC_RELAXED,
                                   __MEMORY_SCOPE_DEVICE);
}

/// Threads may all write the same value to one place, as when an index is clamped. Only one of them
/// must get its adjoint. The exchange costs no more than a load and a store.
template <class T> ALWAYS_INLINE T take(T *Address, T New) {
  T Old;
  if (__builtin_expect(__nvvm_isspacep_local(Address), false)) {
    Old = *Address;
    *Address = New;
  } else if constexpr (sizeof(T) == 2) {
    Old = updateShort(Address, [=](T) { return New; });
  } else {
    __scoped_atomic_exchange(Address, &New, &Old, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }
  return Old;
}

/// Sums over the lanes that share the first lane's address, and gives that to \p Deliver in one of
/// them. The others add for themselves.
template <class T, class Sink>
ALWAYS_INLINE void combine(T *Address, Wide<T> Amount, Sink Deliver) {
  const unsigned Lanes = __nvvm_activemask();
  // The same local address is a different place in each thread.
  const bool Shareable = Address && !__nvvm_isspacep_local(Address);
  bool Joined = false;
  if (const unsigned Candidates = __nvvm_vote_ballot_sync(Lanes, Shareable)) {
    const unsigned Leader = __builtin_ctz(Candidates);
    Joined = Address == fromLane(Lanes, Address, Leader);
    const Wide<T> Sum = sumOver(Lanes, Joined ? Amount : 0);
    if (lane() == Leader)
      Deliver(Sum, Lanes);
  }
  if (Address && !Joined)
    add<T>(Address, Amount);
  // A lane that goes on to read the shadow must find its own part there.
  __nvvm_bar_warp_sync(Lanes);
}

template <class T> ALWAYS_INLINE void warpAdd(T *Address, Wide<T> Amount) {
  combine(Address, Amount, [=](Wide<T> Sum, unsigned) { add<T>(Address, Sum); });
}

// NOLINTNEXTLINE(llvm-prefer-static-over-anonymous-namespace): it stays beside its callers.
template <class T> __attribute__((noinline, cold)) void evictUniform(T *Address, Wide<T> Amount) {
  warpAdd(Address, Amount);
}

template <class T>
ALWAYS_INLINE void hold(Owed<T> *Held, T *Address, Wide<T> Amount, bool Uniform) {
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

/// The count of finished threads orders the accesses to a slot. They are atomic all the same, since
/// compute-sanitizer's racecheck knows of no order but a barrier's.
template <class T> ALWAYS_INLINE Owed<T> exchange(Owed<T> &Slot, Owed<T> New) {
  Owed<T> Old;
  __scoped_atomic_exchange(&Slot.Address, &New.Address, &Old.Address, __ATOMIC_RELAXED,
                           __MEMORY_SCOPE_WRKGRP);
  __scoped_atomic_exchange(&Slot.Sum, &New.Sum, &Old.Sum, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  return Old;
}

/// Each warp has a slot of its own, since floating-point atomics on shared memory are retry loops.
template <class T> ALWAYS_INLINE void blockAdd(Owed<T> *Slots, T *Address, T Amount) {
  static_assert(sizeof(Owed<T>) * 32 == adpass::runtime::BlockSumBytes);
  Owed<T> &Slot = Slots[threadInBlock() / 32];
  combine(Address, Amount, [&](Wide<T> Sum, unsigned Lanes) {
    T *Owner = nullptr;
    if (Lanes == WholeWarp)
      exchange(Slot, {Address, Sum});
    else if (__scoped_atomic_compare_exchange_n(&Slot.Address, &Owner, Address, false,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                                __MEMORY_SCOPE_WRKGRP) ||
             Owner == Address)
      __scoped_atomic_fetch_add(&Slot.Sum, Sum, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    else
      add<T>(Address, Sum);
  });
}

/// \p Lanes, which finished last, share out the slots and add them up.
template <class T> ALWAYS_INLINE void blockFlush(Owed<T> *Slots, unsigned Lanes) {
  if (!Lanes)
    return;
  Owed<T> Mine{};
#pragma nounroll
  for (unsigned Warp = __builtin_popcount(Lanes & ((1U << lane()) - 1));
       Warp * 32 < threadsInBlock(); Warp += __builtin_popcount(Lanes)) {
    const Owed<T> Slot = exchange(Slots[Warp], {});
    hold(&Mine, Slot.Address, Slot.Sum, false);
  }
  __nvvm_bar_warp_sync(Lanes);
  warpAdd(Mine.Address, Mine.Sum);
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DEFINE_FOR(T)                                                                              \
  ADPASS_INLINE T __adpass_shadow_add_##T(T *Address, T Amount) { return add(Address, Amount); }   \
  ADPASS_INLINE T __adpass_shadow_take_##T(T *Address, T New) { return take(Address, New); }       \
  ADPASS_INLINE void __adpass_shadow_warp_add_##T(T *Address, T Amount) {                          \
    warpAdd(Address, Amount);                                                                      \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_request_add_##T(T *Address, T Amount) {                       \
    warpAdd(Address, Amount);                                                                      \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_thread_add_##T(T *Address, T Amount) {                        \
    if (Address)                                                                                   \
      add(Address, Amount);                                                                        \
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
  ADPASS_INLINE void __adpass_shadow_block_add_##T(Owed<T> *Block, T *Address, T Amount) {         \
    blockAdd(Block, Address, Amount);                                                              \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_block_flush_##T(Owed<T> *Block, unsigned Lanes) {             \
    blockFlush(Block, Lanes);                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

using half = _Float16;
using bfloat = __bf16;

DEFINE_FOR(half)
DEFINE_FOR(bfloat)
DEFINE_FOR(float)
DEFINE_FOR(double)
