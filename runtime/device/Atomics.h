// One thread's access to a shadow that others may share.
#pragma once

#include "device/Threads.h"
#include "device/Update.h"

namespace adpass::runtime {

// NOLINTBEGIN(readability-identifier-naming): these are LLVM's names, which the runtime's end in.
using half = _Float16;
using bfloat = __bf16;
// NOLINTEND(readability-identifier-naming)

/// 16-bit numbers are summed as floats, and rounded when they reach memory.
template <class T> using Wide = decltype(T() + 0.0F);

/// What is owed to an address, by a thread or by a warp. A null address means nothing is.
template <class T> struct Owed {
  T *Address;
  Wide<T> Sum;
};

template <class T> using InGlobal = __attribute__((address_space(1))) T;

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
/// must get its adjoint.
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

/// Whether lanes that have this address mean the same place by it. Null is no place.
ALWAYS_INLINE bool isShareable(const void *Address) {
  return Address && !__nvvm_isspacep_local(Address);
}

} // namespace adpass::runtime
