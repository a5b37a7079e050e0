//===- Collectives.cpp - Barriers, warp operations and activemask ---------===//
//
// A thread records what it waits for and sleeps. Whoever completes a group, by arriving or by
// exiting, computes every member's result and wakes them. The rules are those of sm_70 and later:
// threads that have exited are not waited for, and a *_sync operation pairs with the same operation
// under the same mask at any call site.
//
// Threads here have no lockstep, so activemask makes its own. It waits until no lane of the warp
// can run, and then releases the lanes with the earliest chain of calls. Those may catch up with
// lanes that wait at a later site, much as a warp reconverges.
//
//===----------------------------------------------------------------------===//

#include "runtime/Collectives.h"

#include <algorithm>
#include <cstdio>
#include <map>

using namespace adpass::emu;

/// What a shuffle gives from a lane that is not taking part.
static constexpr uint32_t PoisonWord = PoisonByte * 0x01010101U;

static unsigned firstLane(uint32_t Mask) { return __builtin_ctz(Mask); }

template <class Action> static void forLanes(const Warp &W, uint32_t Mask, const Action &Visit) {
  for (; Mask; Mask &= Mask - 1)
    Visit(*W.Lanes[firstLane(Mask)]);
}

template <class Test> static uint32_t lanesWhere(const Warp &W, uint32_t Mask, const Test &Holds) {
  uint32_t Found = 0;
  forLanes(W, Mask, [&](const Thread &T) { Found |= Holds(T) ? T.bit() : 0; });
  return Found;
}

static uint64_t withPredicate(uint32_t Word, bool Predicate) {
  return Word | static_cast<uint64_t>(Predicate) << 32;
}

/// Bits 8 to 12 of the clamp mark the lane bits that name a segment; bits 0 to 4 are the last lane
/// in the segment that may be read, or for a shuffle up the first.
static uint64_t shuffle(const Thread &T, uint32_t Group) {
  int Own = T.lane(), Operand = T.Lane % WarpSize, Segment = (T.Clamp >> 8) % WarpSize;
  int Bound = (Own & Segment) | (T.Clamp % WarpSize & ~Segment);
  int Source = T.Op == WarpOp::ShuffleUp     ? Own - Operand
               : T.Op == WarpOp::ShuffleDown ? Own + Operand
               : T.Op == WarpOp::ShuffleXor  ? Own ^ Operand
                                             : (Own & Segment) | (Operand & ~Segment);
  bool Inside = T.Op == WarpOp::ShuffleUp ? Source >= Bound : Source <= Bound;
  if (!Inside)
    Source = Own;
  return withPredicate(Group >> Source & 1 ? T.InWarp->Lanes[Source]->Value : PoisonWord, Inside);
}

static uint32_t combine(WarpOp Op, uint32_t X, uint32_t Y) {
  switch (Op) {
  case WarpOp::Min:
    return std::min<int32_t>(X, Y);
  case WarpOp::Max:
    return std::max<int32_t>(X, Y);
  case WarpOp::UnsignedMin:
    return std::min(X, Y);
  case WarpOp::UnsignedMax:
    return std::max(X, Y);
  case WarpOp::And:
    return X & Y;
  case WarpOp::Or:
    return X | Y;
  case WarpOp::Xor:
    return X ^ Y;
  default:
    return X + Y;
  }
}

static uint64_t resultFor(const Thread &T, uint32_t Group) {
  const Warp &W = *T.InWarp;
  auto Matching = [&](uint64_t Value) {
    return lanesWhere(W, Group, [&](const Thread &Other) { return Other.Value == Value; });
  };
  switch (T.Op) {
  case WarpOp::Sync:
    return 0;
  case WarpOp::ShuffleIndex:
  case WarpOp::ShuffleUp:
  case WarpOp::ShuffleDown:
  case WarpOp::ShuffleXor:
    return shuffle(T, Group);
  case WarpOp::All:
    return withPredicate(0, Matching(1) == Group);
  case WarpOp::Any:
    return withPredicate(0, Matching(1) != 0);
  case WarpOp::Ballot:
    return Matching(1);
  case WarpOp::MatchAny:
    return Matching(T.Value);
  case WarpOp::Uniform:
  case WarpOp::MatchAll:
    return Matching(T.Value) == Group ? withPredicate(Group, true) : 0;
  default:
    uint32_t Total = T.Value;
    forLanes(W, Group & ~T.bit(),
             [&](const Thread &Other) { Total = combine(T.Op, Total, Other.Value); });
    return Total;
  }
}

/// Lanes that wait under other masks are no error yet: they may finish there, and then come here.
static void finishWarpOp(const Thread &Member) {
  Warp &W = *Member.InWarp;
  uint32_t Group = Member.Mask & W.Live;
  auto Differs = [&](const Thread &T) { return T.Op != Member.Op || T.Mask != Member.Mask; };
  if (Group & ~W.AtWarpOp || lanesWhere(W, Group, Differs))
    return;
  W.AtWarpOp &= ~Group;
  forLanes(W, Group, [&](Thread &T) { wake(T, resultFor(T, Group)); });
}

static void releaseActiveLanes(Warp &W, const Thread &Leader) {
  uint32_t Group =
      lanesWhere(W, W.AtActiveMask, [&](const Thread &T) { return T.CallPath == Leader.CallPath; });
  W.AtActiveMask &= ~Group;
  W.Delays = 0;
  // Hardware may run a converged group in parts, so one seed in four does that now and then.
  bool Splits = settings().Seed % 4 == 3 && randomBelow(2);
  uint32_t Part = Splits ? Group & randomBelow(UINT32_MAX) : Group;
  forLanes(W, Group, [&](Thread &T) { wake(T, Part & T.bit() ? Part : Group & ~Part); });
}

static void finishActiveMask(Warp &W) {
  if (!W.AtActiveMask || W.Live != (W.AtActiveMask | W.AtWarpOp | W.AtBarrier))
    return;
  const Thread *Earliest = W.Lanes[firstLane(W.AtActiveMask)];
  forLanes(W, W.AtActiveMask, [&](const Thread &T) {
    if (T.CallPath < Earliest->CallPath)
      Earliest = &T;
  });
  releaseActiveLanes(W, *Earliest);
}

static void finishBarrier(Block &Home, Barrier &Gate) {
  if (!Gate.Arrived || Gate.Arrived < std::min(Gate.Expected, Home.NumLive))
    return;
  for (Thread *T : Gate.Waiters) {
    T->InWarp->AtBarrier &= ~T->bit();
    wake(*T, static_cast<uint64_t>(Gate.Arrived) << 32 | Gate.Votes);
  }
  Gate.Waiters.clear();
  Gate.Arrived = Gate.Votes = 0;
}

void adpass::emu::noteExit(Thread &Gone) {
  Warp &W = *Gone.InWarp;
  forLanes(W, W.AtWarpOp, [](const Thread &T) {
    if (T.State == Waiting::ForWarp)
      finishWarpOp(T);
  });
  for (Barrier &Gate : Gone.InBlock->Barriers)
    finishBarrier(*Gone.InBlock, Gate);
  finishActiveMask(W);
}

void adpass::emu::noteDelay(Warp &W) {
  constexpr unsigned Patience = 1 << 12;
  if (!W.AtActiveMask || ++W.Delays < Patience)
    return;
  while (W.AtActiveMask)
    releaseActiveLanes(W, *W.Lanes[firstLane(W.AtActiveMask)]);
}

static std::string describeWait(const Thread &T) {
  if (T.State == Waiting::ForBarrier)
    return "a barrier";
  const char *Name = T.Op == WarpOp::Sync         ? "__syncwarp"
                     : T.Op <= WarpOp::ShuffleXor ? "a shuffle"
                     : T.Op <= WarpOp::Ballot     ? "a vote"
                     : T.Op <= WarpOp::MatchAll   ? "a match"
                                                  : "a reduction";
  std::array<char, 64> Text{};
  std::snprintf(Text.data(), Text.size(), "%s with mask 0x%08x", Name, T.Mask);
  return Text.data();
}

void adpass::emu::reportDeadlock(Block &Stuck) {
  std::map<std::string, std::vector<Thread *>> Groups;
  for (Thread *T : Stuck.Threads)
    if (T->State != Waiting::No)
      Groups[describeWait(*T)].push_back(T);
  Current = Groups.begin()->second.front();
  reportInThread("deadlock: every thread of the block waits for another");
  for (const auto &[What, Threads] : Groups)
    std::fprintf(stderr, "  %zu at %s, the first being thread %u\n", Threads.size(), What.c_str(),
                 Threads.front()->Rank);
  stopProgram();
}

EMU_EXPORT uint64_t adpassEmuWarp(WarpOp Op, uint32_t Mask, uint64_t Value, uint32_t Lane,
                                  uint32_t Clamp) {
  Thread &T = *Current;
  T.State = Waiting::ForWarp;
  T.Op = Op;
  T.Mask = Mask;
  T.Value = Value;
  T.Lane = Lane;
  T.Clamp = Clamp;
  if (!(Mask & T.bit())) {
    reportInThread("%s leaves out the calling lane", describeWait(T).c_str());
    stopProgram();
  }
  T.InWarp->AtWarpOp |= T.bit();
  finishWarpOp(T);
  finishActiveMask(*T.InWarp);
  return sleepUntilWoken();
}

EMU_EXPORT uint32_t adpassEmuActiveMask() {
  struct Frame {
    const Frame *Caller;
    uintptr_t ReturnAddress;
  };
  Thread &T = *Current;
  T.CallPath.clear();
  for (const auto *F = static_cast<const Frame *>(__builtin_frame_address(0)); F; F = F->Caller)
    T.CallPath.push_back(F->ReturnAddress);
  std::reverse(T.CallPath.begin(), T.CallPath.end());
  T.State = Waiting::ForActiveMask;
  T.InWarp->AtActiveMask |= T.bit();
  finishActiveMask(*T.InWarp);
  return sleepUntilWoken();
}

EMU_EXPORT uint32_t adpassEmuBarrier(BarrierOp Op, uint32_t Number, uint32_t Threads, uint32_t Vote,
                                     uint32_t IsAligned) {
  Thread &T = *Current;
  Warp &W = *T.InWarp;
  Barrier &Gate = T.InBlock->Barriers[Number % T.InBlock->Barriers.size()];
  Gate.Expected = Threads;
  Gate.Votes += Vote;
  ++Gate.Arrived;
  if (Op == BarrierOp::Arrive) {
    finishBarrier(*T.InBlock, Gate);
    return 0;
  }
  const void *Site = IsAligned ? __builtin_return_address(0) : nullptr;
  if (W.AtBarrier && W.BarrierSite != Site) {
    reportInThread("lanes of one warp wait at different calls of __syncthreads");
    stopProgram();
  }
  W.BarrierSite = Site;
  W.AtBarrier |= T.bit();
  T.State = Waiting::ForBarrier;
  Gate.Waiters.push_back(&T);
  finishBarrier(*T.InBlock, Gate);
  finishActiveMask(W);
  uint64_t Tally = sleepUntilWoken();
  uint32_t Votes = Tally, Arrived = Tally >> 32;
  return Op == BarrierOp::And ? Votes == Arrived : Op == BarrierOp::Or ? Votes != 0 : Votes;
}
