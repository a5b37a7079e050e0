// What a stretch calls as it touches memory, allocates, and does what can't be done twice.

#include "checkpoint/Stretches.h"

namespace adpass::runtime {

using Range = Stretches::Range;

static Range hullOf(char *Start, size_t Bytes, size_t Rows, ptrdiff_t Pitch) {
  const ptrdiff_t Distance = Pitch * static_cast<ptrdiff_t>(Rows - 1);
  return {Start + lesser<ptrdiff_t>(Distance, 0), Start + greater<ptrdiff_t>(Distance, 0) + Bytes};
}

static bool rowsTouch(size_t Bytes, ptrdiff_t Pitch) {
  return static_cast<size_t>(Pitch < 0 ? -Pitch : Pitch) <= Bytes;
}

template <class Visitor>
static void forEachRow(char *Start, size_t Bytes, size_t Rows, ptrdiff_t Pitch, Visitor Visit) {
  if (!Start || !Rows)
    return;
  if (const Range All = hullOf(Start, Bytes, Rows, Pitch); rowsTouch(Bytes, Pitch))
    return Visit(All.Start, All.End - All.Start);
  for (; Rows--; Start += Pitch)
    Visit(Start, Bytes);
}

ADPASS_API __attribute__((noinline)) void
__adpass_stretch_save(Stretches *S, char *Start, size_t Bytes, size_t Rows, ptrdiff_t Pitch) {
  forEachRow(Start, Bytes, Rows, Pitch,
             [&](char *Row, size_t Length) { S->journal().save(Row, Length, S->Fresh); });
}

/// The same for memory that unknown code might change. The first run notes where it has, and a
/// replay makes the same changes.
ADPASS_API void __adpass_stretch_watch(Stretches *S, char *Start, size_t Bytes, size_t Rows,
                                       ptrdiff_t Pitch) {
  __adpass_stretch_save(S, Start, Bytes, Rows, Pitch);
  const size_t Watch = S->Place.Watches++;
  size_t &Next = S->Place.Changes;
  if (S->IsReplay) {
    for (; Next < S->Changes.Size && S->Changes[Next].Watch == Watch; ++Next)
      S->Changes[Next].Bytes.write();
    return;
  }
  Array<Line> Changed;
  forEachRow(Start, Bytes, Rows, Pitch, [&](char *Row, size_t Length) {
    S->Recent.compare(Row, Length, S->Fresh, S->Known, Changed);
  });
  for (const Line &Each : Changed)
    S->Changes.push({Watch, Each});
  Changed.release();
  Next = S->Changes.Size;
}

ADPASS_API void __adpass_stretch_before_unknown(Stretches *S) { S->Recent.moveNowTo(S->Known); }

__attribute__((noinline)) static void see(Stretches *S, Range &Seen, char *Start, size_t Bytes,
                                          size_t Rows, ptrdiff_t Pitch) {
  const Range All = hullOf(Start, Bytes, Rows, Pitch);
  for (const Range &Fresh : S->Newest)
    if (Fresh.contains(All))
      return void(Seen = Fresh);
  __adpass_stretch_save(S, Start, Bytes, Rows, Pitch);
  if (!rowsTouch(Bytes, Pitch))
    return;
  const bool Joins = All.Start <= Seen.End && All.End >= Seen.Start;
  Seen = Joins ? Range{lesser(All.Start, Seen.Start), greater(All.End, Seen.End)} : All;
}

/// Saves what the access numbered \p Site is about to touch, unless it has seen to that.
ADPASS_INLINE void __adpass_stretch_touch(Stretches *S, uint64_t Site, char *Start, size_t Bytes,
                                          size_t Rows, ptrdiff_t Pitch) {
  Range &Seen = S->Seen[Site % (sizeof S->Seen / sizeof Seen)];
  if (!Seen.contains(hullOf(Start, Bytes, Rows, Pitch)) &&
      (Rows != 1 || !S->journal().has(Start, Bytes)))
    see(S, Seen, Start, Bytes, Rows, Pitch);
}

ADPASS_API void __adpass_stretch_fresh(Stretches *S, char *Start, size_t Bytes) {
  if (!Start)
    return;
  S->Fresh.add(Start, Bytes);
  __builtin_memmove(S->Newest + 1, S->Newest, sizeof S->Newest - sizeof(Range));
  S->Newest[0] = {Start, Start + Bytes};
}

ADPASS_INLINE bool __adpass_stretch_is_replay(Stretches *S) { return S->IsReplay; }

/// Where the first run writes its next result, and where a replay reads it.
ADPASS_API char *__adpass_stretch_log(Stretches *S, size_t Bytes) {
  if ((S->Place.Log += Bytes) > S->Log.Size && S->IsReplay)
    failToReplay();
  return S->IsReplay ? &S->Log[S->Place.Log - Bytes] : S->Log.extend(Bytes);
}

/// Comes before the allocation numbered \p Site, which is only made if this returns null.
ADPASS_API void *__adpass_stretch_reuse(Stretches *S, uint64_t Site, size_t Bytes) {
  if (!S->IsReplay)
    return S->Blocks.reuse(Site, Bytes);
  void *Memory;
  __builtin_memcpy(static_cast<void *>(&Memory), __adpass_stretch_log(S, sizeof Memory),
                   sizeof Memory);
  return Memory;
}

ADPASS_API void __adpass_stretch_allocated(Stretches *S, uint64_t Site, char *Memory, size_t Bytes,
                                           uint64_t IsShadow, uint64_t Zeroes) {
  if (!Memory)
    return S->stopCutting();
  if (S->IsReplay) {
    S->Now.save(Memory, Bytes, {});
  } else {
    __builtin_memcpy(__adpass_stretch_log(S, sizeof Memory), static_cast<void *>(&Memory),
                     sizeof Memory);
    S->Blocks.add(Memory, Site, Bytes);
  }
  if (Zeroes)
    __builtin_memset(Memory, 0, Bytes);
  S->Own.Spent += Bytes;
  if (IsShadow)
    S->Shadows.push({Memory, Memory + Bytes});
  __adpass_stretch_fresh(S, Memory, Bytes);
}

/// The tape on which the first run defers its free of \p Memory.
ADPASS_API Tape *__adpass_stretch_recycle(Stretches *S, void *Memory) {
  Tape *Fate = S->Blocks.recycle(Memory);
  return Fate ? Fate : Memory ? S->Own.Outer : &S->Own;
}

} // namespace adpass::runtime
