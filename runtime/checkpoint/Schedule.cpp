// When a stretch ends, and which checkpoints are kept.
//
// A stretch may tape as much as all the checkpoints hold. So memory grows as the root of the loop's
// length, and each trip is run once more. When the budget stops that, the first run keeps
// checkpoints as Wang, Moin and Iaccarino do ("Minimal repetition dynamic checkpointing", 2009).
// That needs no trip count, and repeats no trip more often than the binomial schedule, which the
// reverse sweep follows.

#include "checkpoint/Stretches.h"

#include <stdio.h>
#include <unistd.h>

namespace adpass::runtime {

/// A tape of this size stays in the cache, and is worth a checkpoint.
constexpr size_t ShortestStretch = size_t{256} << 10;
/// With fewer checkpoints, the time would be out of all proportion.
constexpr size_t FewestSlots = 4;
/// Going over a budget by less isn't worth a warning.
constexpr size_t Leeway = size_t{8} << 20;

ADPASS_INLINE size_t __adpass_budget_mark(Tape *T, size_t Budget) {
  T->Budget = Budget;
  return T->used();
}

ADPASS_INLINE void __adpass_budget_charge(Tape *T, size_t Bytes) { T->Spent += Bytes; }

/// Whether the loop that began at \p Mark should turn to checkpoints. It does so sooner if another
/// has. But its stretches tape all of a loop inside it, so it waits until that is the lesser evil.
ADPASS_INLINE bool __adpass_budget_is_spent(Tape *T, size_t Mark, size_t Allowance) {
  const size_t Own = T->used() - Mark;
  return Own > Allowance / 16 && Own > (T->CutAt > Mark ? T->Spared : T->CutAt ? 0 : Allowance);
}

ADPASS_INLINE bool __adpass_budget_was_spent(Tape *T) { return T->CutAt; }

/// The first record of a stretch has this in place of the record before it.
ADPASS_INLINE char *__adpass_stretch_link(char *S) { return S + 1; }
ADPASS_INLINE bool __adpass_budget_is_link(char *Previous) {
  return reinterpret_cast<uintptr_t>(Previous) & 1;
}

#ifdef __x86_64__
Rounding Rounding::current() {
  Rounding Now{__builtin_ia32_stmxcsr(), 0};
  __asm__ volatile("fnstcw %0" : "=m"(Now.X87));
  return Now;
}

void Rounding::use() const {
  __builtin_ia32_ldmxcsr(Vector);
  __asm__ volatile("fldcw %0" : : "m"(X87));
}
#else
Rounding Rounding::current() { return {static_cast<uint32_t>(__builtin_flt_rounds()), 0}; }
void Rounding::use() const { __builtin_set_flt_rounds(static_cast<int>(Vector)); }
#endif

size_t Stretches::held() const {
  size_t Total = 0;
  for (const Checkpoint &Each : Checkpoints)
    Total += Each.Memory.Cost;
  return Total;
}

void Stretches::begin() {
  Tape *Outer = Own.Outer;
  __adpass_tape_open(&Own, 0);
  Own.Outer = Outer;
  Own.Launches = Outer->Launches;
  Shadows.Size = 0;
}

void Stretches::wait() const {
  if (WaitForDevice)
    WaitForDevice();
}

void Stretches::drop() {
  wait();
  __adpass_tape_run_deferred(&Own);
  __adpass_tape_close(&Own);
  begin();
}

void Stretches::startJournal() {
  Fresh.clear();
  __builtin_memset(Newest, 0, sizeof Newest);
  __builtin_memset(Seen, 0, sizeof Seen);
}

void Stretches::push(size_t Stretch, unsigned Level) {
  Checkpoints.push({Stretch, Level, Place, {}});
  startJournal();
}

void Stretches::merge(size_t Index) {
  Checkpoints[Index - 1].Memory.absorb(Checkpoints[Index].Memory);
  Checkpoints.erase(Index);
}

/// Returns the level of the next checkpoint.
unsigned Stretches::makeRoom() {
  const size_t Last = Checkpoints.Size - 1;
  if (Checkpoints.Size < FewestSlots || held() + journal().Cost <= Room / 2)
    return 0;
  for (size_t I = Last - 1; I; --I)
    if (Checkpoints[I].Level < Checkpoints[I + 1].Level)
      return merge(I), 0;
  const unsigned Level = Checkpoints[Last].Level;
  merge(Last);
  return Level + 1;
}

char *Stretches::replay(size_t Stretch) {
  LastTrip = Ends[Stretch].Trip;
  const Rounding Later = Rounding::current();
  Mode.use();
  char *Last = Run(Variables, this);
  Later.use();
  if (!Last || Place.Log != Ends[Stretch].Log)
    failToReplay();
  return Last;
}

/// Some memory can't be given up, so a budget may not hold.
static void warnIfOver(size_t Budget, size_t Used) {
  static bool Warned;
  if (Budget != DefaultBudget && Used > Budget + greater(Budget / 2, Leeway) &&
      !__atomic_exchange_n(&Warned, true, __ATOMIC_RELAXED))
    fputs("ADPass: warning: a loop needs more memory than -adpass-memory-budget allows\n", stderr);
}

void Stretches::checkBudget() const {
  warnIfOver(Own.Outer->Budget, Own.Outer->used() + Own.used() + held() + Blocks.Bytes + Log.Size +
                                    Changes.Size * sizeof(Change));
}

ADPASS_API void __adpass_budget_check(Tape *T, size_t Budget) { warnIfOver(Budget, T->used()); }

namespace {
struct Owner {
  Deferred AtClose;
  Stretches S;
};
} // namespace

static void close(Deferred *D) {
  Stretches &S = reinterpret_cast<Owner *>(D)->S;
  S.drop();
  for (Stretches::Checkpoint &Each : S.Checkpoints)
    Each.Memory.clear();
  S.Fresh.clear();
  S.Blocks.close();
  S.Checkpoints.release();
  S.Recent.clear();
  S.Known.clear();
  S.Ends.release();
  S.Changes.release();
  S.Log.release();
  S.Shadows.release();
}

ADPASS_API Stretches *__adpass_stretch_open(Tape *T, Stretches::Runner *Run, void *Variables,
                                            char *LastOfPrefix) {
  const size_t Budget = T->Budget == DefaultBudget
                            ? static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize() / 2
                            : T->Budget;
  const size_t Room = greater(Budget - lesser(Budget, T->used()), Budget / 8);
  Stretches *S = &static_cast<Owner *>(__adpass_tape_defer(T, close, sizeof(Owner)))->S;
  *S = {{}, Run, Variables, LastOfPrefix, Room};
  S->Own.Outer = T;
  S->Limit = lesser(ShortestStretch, Room / 4);
  S->begin();
  S->push(0, 0);
  T->CutAt = T->used();
  T->Spared = 0;
  return S;
}

ADPASS_INLINE bool __adpass_stretch_ends(Stretches *S, uint64_t Trip) {
  if (Trip != S->LastTrip && S->Own.used() <= S->Limit)
    return false;
  S->LastTrip = Trip;
  return true;
}

/// Comes between two stretches of the first run.
ADPASS_API void __adpass_stretch_next(Stretches *S) {
  S->checkBudget();
  S->Own.Outer->Spared += S->Own.used();
  S->Ends.push({S->LastTrip, S->Place.Log});
  S->LastTrip = ~uint64_t{0};
  S->drop();
  S->Blocks.endStretch();
  S->push(S->Ends.Size, S->makeRoom());
  S->Limit = lesser(greater(ShortestStretch, S->held()), S->Room / 4);
}

ADPASS_API void __adpass_stretch_finish(Stretches *S) {
  S->checkBudget();
  S->Own.Outer->Spent += S->held() + S->Own.used();
  S->Recent.clear();
  S->Known.clear();
  S->Slots = greater(S->Checkpoints.Size, FewestSlots);
  S->IsReplay = true;
  S->stopCutting();
}

/// Called once a stretch is undone. Returns the record of the trip before it.
ADPASS_API char *__adpass_stretch_previous(char *Link) {
  auto &S = *reinterpret_cast<Stretches *>(Link - 1);
  // A shadow may be left with the adjoints of what was read and never written.
  for (const Stretches::Range &Shadow : S.Shadows)
    __builtin_memset(Shadow.Start, 0, Shadow.End - Shadow.Start);
  S.drop();
  S.journal().clear();
  if (!--S.Checkpoints.Size)
    return S.LastOfPrefix;

  const Stretches::Checkpoint &Nearest = S.Checkpoints[S.Checkpoints.Size - 1];
  S.journal().restore(&S.Now);
  S.startJournal();
  S.Place = Nearest.At;
  const size_t Wanted = --S.Ends.Size;
  for (size_t At = Nearest.Stretch; At != Wanted; S.push(At, 0))
    for (auto Left = __adpass_checkpoint_stride(Wanted - At, S.Slots - S.Checkpoints.Size); Left--;
         S.drop())
      S.replay(At++);
  char *Last = S.replay(Wanted);
  S.wait();
  S.Now.restore(nullptr);
  return Last;
}

} // namespace adpass::runtime
