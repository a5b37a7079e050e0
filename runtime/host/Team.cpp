// The threads of an OpenMP parallel region. Each has a tape, which the thread of the same number
// reads in the reverse sweep.
//
// What threads do under a lock depends on their order. So the forward sweep numbers the turns that
// they take at any lock, and the reverse sweep takes those turns backwards.

#include "common/Tape.h"
#include "host/OpenMP.h"

#include <sched.h>

namespace adpass::runtime {

constexpr size_t CacheLine = 64, MaxSpares = 256, MaxOrder = 8;
static constexpr Ident Nowhere = {0, 2, {}, ";unknown;unknown;0;0;;"};

struct Team {
  Deferred AtClose;
  Tape **Tapes;
  int32_t Size;
  Team *Outermost;
  uint64_t Turns[MaxOrder]; ///< Each of some nested requests counts its own.
};

/// A chunk for each thread number, which is kept between requests.
inline Chunk *SpareTeamChunks[MaxSpares];
inline int32_t AtomicsLock[8];

static Chunk *exchangeSpare(const Team &Of, size_t Thread, Chunk *New) {
  return Of.Outermost == &Of && Thread < MaxSpares
             ? __atomic_exchange_n(&SpareTeamChunks[Thread], New, __ATOMIC_ACQ_REL)
             : New;
}

static void closeTapes(Deferred *D) {
  const auto &Threads = *reinterpret_cast<Team *>(D);
  for (int32_t Thread = 0; Thread < Threads.Size; ++Thread) {
    Tape *T = Threads.Tapes[Thread];
    __adpass_tape_run_deferred(T);
    if (T->Chunks)
      __builtin_free(exchangeSpare(Threads, Thread, mergeChunks(T->Chunks)));
  }
}

static Tape *openTape(Tape *Parent, int32_t Thread) {
  auto *T = static_cast<Tape *>(__adpass_tape_reserve(Parent, 1, sizeof(Tape) + CacheLine));
  __adpass_tape_open(T, 0);
  T->Own = Parent->Forked;
  if ((T->Chunks = exchangeSpare(*T->Own, Thread, nullptr))) {
    T->Start = T->Top = reinterpret_cast<char *>(T->Chunks + 1);
    T->End = T->Start + T->Chunks->Bytes;
  }
  return T;
}

/// Gives tapes to that many threads, which the owner of \p T has forked.
ADPASS_API void __adpass_team_open(Tape *T, int32_t Size) {
  if (!T->Forked) {
    auto *New = static_cast<Team *>(__adpass_tape_defer(T, closeTapes, sizeof(Team)));
    *New = {New->AtClose, nullptr, 0, T->Own ? T->Own->Outermost : New, {}};
    T->Forked = New;
  }
  Team &Threads = *T->Forked;
  if (Size <= Threads.Size)
    return;
  auto **Tapes = static_cast<Tape **>(__adpass_tape_reserve(T, Size, sizeof(Tape *)));
  for (int32_t Thread = 0; Thread < Size; ++Thread)
    Tapes[Thread] = Thread < Threads.Size ? Threads.Tapes[Thread] : openTape(T, Thread);
  Threads.Tapes = Tapes;
  Threads.Size = Size;
}

ADPASS_API Tape *__adpass_team_tape(Tape *T) { return T->Forked->Tapes[omp_get_thread_num()]; }

ADPASS_API void __adpass_team_fork(Microtask *Run, void *Arguments) {
  __kmpc_fork_call(&Nowhere, 1, Run, Arguments);
}

ADPASS_API void __adpass_team_barrier() {
  __kmpc_barrier(&Nowhere, __kmpc_global_thread_num(&Nowhere));
}

/// Asks for a team of exactly that \p Size. Returns what omp_set_dynamic must be given afterwards.
ADPASS_API int32_t __adpass_team_ask(int32_t Size) {
  const int Dynamic = omp_get_dynamic();
  omp_set_dynamic(0);
  __kmpc_push_num_threads(&Nowhere, __kmpc_global_thread_num(&Nowhere), Size);
  return Dynamic;
}

ADPASS_API void __adpass_team_check(int32_t Size) {
  if (omp_get_num_threads() != Size)
    __adpass_fail("the reverse sweep of a parallel region can't get as many threads as the region "
                  "had; don't lower OpenMP's limits between the two");
}

ADPASS_API void __adpass_team_alone() {
  if (omp_get_num_threads() > 1)
    __adpass_fail("a function that shares work with other threads is differentiated inside their "
                  "parallel region; put the whole region under the request");
}

ADPASS_API uint64_t __adpass_team_turn(Tape *T, uint32_t Order) {
  return T->Own
             ? __atomic_fetch_add(&T->Own->Outermost->Turns[Order % MaxOrder], 1, __ATOMIC_ACQ_REL)
             : 0;
}

ADPASS_API void __adpass_team_undo_turn(Tape *T, uint32_t Order, uint64_t Turn) {
  if (!T->Own)
    return;
  uint64_t *Turns = &T->Own->Outermost->Turns[Order % MaxOrder];
  while (__atomic_load_n(Turns, __ATOMIC_ACQUIRE) != Turn + 1)
    sched_yield();
  __atomic_store_n(Turns, Turn, __ATOMIC_RELEASE);
}

/// Only the turns around this matter.
ADPASS_INLINE void __adpass_team_order() {}

ADPASS_API void __adpass_team_lock() {
  __kmpc_critical(&Nowhere, __kmpc_global_thread_num(&Nowhere), AtomicsLock);
}

ADPASS_API void __adpass_team_unlock() {
  __kmpc_end_critical(&Nowhere, __kmpc_global_thread_num(&Nowhere), AtomicsLock);
}

ADPASS_API void *__adpass_team_share(void *Pointer, int32_t Gives) {
  auto Copy = [](void *To, void *From) { *static_cast<void **>(To) = *static_cast<void **>(From); };
  __kmpc_copyprivate(&Nowhere, __kmpc_global_thread_num(&Nowhere), sizeof Pointer, &Pointer, Copy,
                     Gives);
  return Pointer;
}

} // namespace adpass::runtime
