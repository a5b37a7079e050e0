// How the body of a BLAS or MPI function gives its derivative, once for both modes.
//
// Such a body makes the call as it was written, and states the linear maps that take the tangents
// of its inputs to those of its outputs. The plugin knows these namespaces:
//
//   map      f(Way, Tape, Y, X, Coefficient, Factor, numbers...) changes the derivatives of Y by
//            those of X, which may be null. The body gives the primal's pointers, and the plugin
//            repeats the call with shadows, or with null for what is constant. Forward mode asks
//            for Tangents and reverse mode for Adjoints. Where the Coefficient may be overwritten
//            first, the forward sweep asks for Keeping, and the result takes its place.
//   reorder  The same with no factor, and a coefficient that is integers.
//   message  The same between processes. It is always kept, and what arrives may always be active.
//   receive  A message that begins a receive: its Y is written at some later message.
//   primal   Computes values and no derivatives. It writes through its first three arguments only.
//   queued   The same on a device: it writes through the first, on the stream that follows.
//   mail     The same, and it writes nothing that the program can see.
//   destroy  Is put off until the reverse sweep is over.
//
// To an outer request a map is ordinary code, so second derivatives need no rules of their own.
#pragma once

#include "common/Tape.h"

#define ADPASS_PASTE(A, B) A##B
#define ADPASS_JOIN(A, B) ADPASS_PASTE(A, B)

/// Declares a library's function, and starts the definition of its body.
#define ADPASS_BODY(Result, Name, ...)                                                             \
  extern "C" Result Name(__VA_ARGS__);                                                             \
  ADPASS_API Result ADPASS_JOIN(__adpass_body_, Name)(__VA_ARGS__)

namespace adpass::runtime {

namespace query {
/// Whether \p Pointer may lead to active numbers. The plugin puts a constant in its place.
bool isActive(const void *Pointer);
} // namespace query

namespace primal {
template <auto Function, class... Types>
static auto call(void * /*Written*/, void * /*Written*/, void * /*Written*/, Types... Arguments) {
  return Function(Arguments...);
}
} // namespace primal

/// Calls a \p Function that only writes through \p Written, and leaves derivatives as they are.
template <auto Function, class... Types> static auto asWritten(void *Written, Types... Arguments) {
  return primal::call<Function>(Written, nullptr, nullptr, Arguments...);
}

/// Returns a copy of that many \p Runs of bytes, with no gaps, which lasts as long as the tape.
static inline char *copyRuns(Tape *T, const void *Data, size_t Bytes, size_t Runs,
                             ptrdiff_t Pitch) {
  auto *To = static_cast<char *>(__adpass_tape_reserve(T, Runs, Bytes));
  for (size_t Run = 0; Run < Runs; ++Run)
    __builtin_memcpy(To + Run * Bytes,
                     static_cast<const char *>(Data) + static_cast<ptrdiff_t>(Run) * Pitch, Bytes);
  return To;
}

/// The same, but it may return an earlier copy that is equal.
ADPASS_API void *__adpass_keep_runs(Tape *T, const void *Data, size_t Bytes, size_t Runs,
                                    ptrdiff_t Pitch);

} // namespace adpass::runtime
