// Collective operations. Each is linear in its numbers, and its transpose is another collective.

#include "mpi/Numbers.h"

namespace adpass::runtime {

namespace {
enum Pattern : int {
  Bcast,
  Reduce,
  Gather,
  Scatter,
  Allgather,
  ReduceScatter,
  Allreduce,
  Alltoall
};
} // namespace

static Pattern transposeOf(Pattern P) {
  constexpr Pattern Pairs[][2] = {{Bcast, Reduce}, {Gather, Scatter}, {Allgather, ReduceScatter}};
  for (const auto &[One, Other] : Pairs)
    if (P == One || P == Other)
      return P == One ? Other : One;
  return P;
}

namespace {
struct Group {
  Group(Handle Comm, int Root) : Comm(Comm), Root(Root) {
    MPI_Comm_rank(Comm, &Rank);
    MPI_Comm_size(Comm, &Size);
  }

  /// How many blocks this process puts in. It gets as many as it would put into the transpose.
  size_t blocksInto(Pattern P) const {
    const int Each = P == Scatter || P == ReduceScatter || P == Alltoall ? Size : 1;
    return (P == Bcast || P == Scatter) && Rank != Root ? 0 : Each;
  }

  void run(Pattern P, const double *In, double *Out, int N) const {
    switch (P) {
    case Bcast:
      __builtin_memcpy(Out, In, blocksInto(P) * N * sizeof(double));
      return void(MPI_Bcast(Out, N, OfDouble, Root, Comm));
    case Reduce:
      return void(MPI_Reduce(In, Out, N, OfDouble, Sum, Root, Comm));
    case Gather:
    case Scatter:
      return void(
          (P == Gather ? MPI_Gather : MPI_Scatter)(In, N, OfDouble, Out, N, OfDouble, Root, Comm));
    case Allgather:
    case Alltoall:
      return void(
          (P == Allgather ? MPI_Allgather : MPI_Alltoall)(In, N, OfDouble, Out, N, OfDouble, Comm));
    case ReduceScatter:
    case Allreduce:
      return void((P == Allreduce ? MPI_Allreduce : MPI_Reduce_scatter_block)(In, Out, N, OfDouble,
                                                                              Sum, Comm));
    }
  }

  /// Marks the \p N numbers in which this process has the extreme, and the lowest rank of any that
  /// have it.
  void findWins(Numbers Values, size_t N, bool Largest, bool *Wins) const {
    struct Entry {
      double Value;
      int Rank;
    };
    const Array<double> Row(N);
    const Array<Entry> Own(N), Best(N);
    Values.read(Row.Data, N);
    for (size_t I = 0; I < N; ++I)
      Own.Data[I] = {Largest ? Row.Data[I] : -Row.Data[I], Rank};
    MPI_Allreduce(Own.Data, Best.Data, static_cast<int>(N), OfDoubleAndInt, WhereMaximum, Comm);
    for (size_t I = 0; I < N; ++I)
      Wins[I] = Best.Data[I].Rank == Rank;
  }

  Handle Comm;
  int Root, Rank = 0, Size = 0;
};
} // namespace

static void keepOnly(const bool *Wins, double *Row, size_t N) {
  for (size_t I = 0; Wins && I < N; ++I)
    Row[I] = Wins[I] ? Row[I] : 0;
}

namespace message {
/// The coefficient is the primal's input, and what is kept of it is where this process won.
static void *collective(uint32_t How, Tape *T, void *Dest, void *Source, void *Coefficient,
                        int Kind, int InCount, Handle InType, int OutCount, Handle OutType,
                        Handle Op, int Root, Handle Comm) {
  const Group G(Comm, Root);
  const auto P = static_cast<Pattern>(Kind);
  const size_t InBlocks = G.blocksInto(P), OutBlocks = G.blocksInto(transposeOf(P));
  const Numbers X = {Source, InBlocks * InCount, InType}, Y = {Dest, OutBlocks * OutCount, OutType};
  const size_t Ins = X.size(), Outs = Y.size(), N = InBlocks ? Ins / InBlocks : Outs / OutBlocks;
  if (!N)
    return nullptr;
  const bool Selects = Op == Maximum || Op == Minimum;
  int Between = 0;
  MPI_Comm_test_inter(Comm, &Between);
  if (Between)
    __adpass_fail("a collective between two groups has no derivative; use sends and receives");
  if (!Selects && Op != Sum && Source)
    __adpass_fail("only MPI_SUM, MPI_MIN and MPI_MAX have derivatives; gather the numbers, and "
                  "combine them yourself");
  if (How == Keeping && !Selects)
    return nullptr;

  const Array<bool> Own(Selects && How == Tangents ? Ins : 0);
  void *Room = How == Keeping ? __adpass_tape_reserve(T, Ins, 1) : Own.Data;
  auto *Wins = static_cast<bool *>(!Selects ? nullptr : How & Adjoints ? Coefficient : Room);
  if (Selects && !(How & Adjoints))
    G.findWins({Coefficient, X.Count, InType}, Ins, Op == Maximum, Wins);
  if (How == Keeping)
    return Wins;

  const Array<double> In(Ins), Out(Outs);
  if (How == Tangents) {
    X.read(In.Data, Ins);
    keepOnly(Wins, In.Data, Ins);
    G.run(P, In.Data, Out.Data, static_cast<int>(N));
    Y.write(Out.Data, Outs);
  } else {
    Y.take(Out.Data, Outs);
    G.run(transposeOf(P), Out.Data, In.Data, static_cast<int>(N));
    keepOnly(Wins, In.Data, Ins);
    X.add(In.Data, Ins);
  }
  return nullptr;
}
} // namespace message

namespace mail {
/// How far from the start of a buffer of blocks this process's own lies.
static ptrdiff_t ownBlock(int Count, Handle Type, Handle Comm) {
  ptrdiff_t Start = 0, Extent = 0;
  MPI_Type_get_extent(Type, &Start, &Extent);
  return Extent * Count * Group(Comm, 0).Rank;
}

static bool isRoot(int Root, Handle Comm) { return Group(Comm, Root).Rank == Root; }
} // namespace mail

namespace {
struct Side {
  const void *Data;
  int Count;
  Handle Type;

  Side ownBlock(Handle Comm) const {
    return {static_cast<const char *>(Data) + mail::ownBlock(Count, Type, Comm), Count, Type};
  }
};
} // namespace

/// This comes before the primal, which may overwrite the values that a minimum was taken of.
static void state(Pattern P, Side In, Side Out, Handle Op, int Root, Handle Comm) {
  void *From = const_cast<void *>(In.Data), *To = const_cast<void *>(Out.Data);
  // A process may give anything for a side that it doesn't have.
  const bool HasIn = P != Scatter || mail::isRoot(Root, Comm);
  const bool HasOut = P != Gather || mail::isRoot(Root, Comm);
  if ((HasIn && !mayHoldNumbers(In.Type, From)) || (HasOut && !mayHoldNumbers(Out.Type, To)))
    return;
  if ((HasIn && In.Count && !From) || (HasOut && Out.Count && !To && P != Reduce))
    failForBottom();
  // Each process has a side, but this is what folds for integers.
  if (mayHoldNumbers(In.Type, nullptr) || mayHoldNumbers(Out.Type, nullptr))
    message::collective(Stated, nullptr, To, From, From, P, In.Count, In.Type, Out.Count, Out.Type,
                        Op, Root, Comm);
}

static void stateReduction(Pattern P, const void *In, void *Out, int Count, Handle Type, Handle Op,
                           int Root, Handle Comm) {
  state(P, {isInPlace(In) ? Out : In, Count, Type}, {Out, Count, Type}, Op, Root, Comm);
}

ADPASS_BODY(int, MPI_Bcast, void *Data, int Count, Handle Type, int Root, Handle Comm) {
  state(Bcast, {Data, Count, Type}, {Data, Count, Type}, Sum, Root, Comm);
  return asWritten<MPI_Bcast>(Data, Data, Count, Type, Root, Comm);
}

ADPASS_BODY(int, MPI_Reduce, const void *In, void *Out, int Count, Handle Type, Handle Op, int Root,
            Handle Comm) {
  stateReduction(Reduce, In, Out, Count, Type, Op, Root, Comm);
  return asWritten<MPI_Reduce>(Out, In, Out, Count, Type, Op, Root, Comm);
}

ADPASS_BODY(int, MPI_Allreduce, const void *In, void *Out, int Count, Handle Type, Handle Op,
            Handle Comm) {
  stateReduction(Allreduce, In, Out, Count, Type, Op, 0, Comm);
  return asWritten<MPI_Allreduce>(Out, In, Out, Count, Type, Op, Comm);
}

ADPASS_BODY(int, MPI_Reduce_scatter_block, const void *In, void *Out, int Count, Handle Type,
            Handle Op, Handle Comm) {
  stateReduction(ReduceScatter, In, Out, Count, Type, Op, 0, Comm);
  return asWritten<MPI_Reduce_scatter_block>(Out, In, Out, Count, Type, Op, Comm);
}

#define BLOCKS const void *In, int InCount, Handle InType, void *Out, int OutCount, Handle OutType

ADPASS_BODY(int, MPI_Gather, BLOCKS, int Root, Handle Comm) {
  const Side To = {Out, OutCount, OutType};
  state(Gather, isInPlace(In) ? To.ownBlock(Comm) : Side{In, InCount, InType}, To, Sum, Root, Comm);
  return asWritten<MPI_Gather>(Out, In, InCount, InType, Out, OutCount, OutType, Root, Comm);
}

ADPASS_BODY(int, MPI_Scatter, BLOCKS, int Root, Handle Comm) {
  const Side From = {In, InCount, InType};
  state(Scatter, From, isInPlace(Out) ? From.ownBlock(Comm) : Side{Out, OutCount, OutType}, Sum,
        Root, Comm);
  return asWritten<MPI_Scatter>(Out, In, InCount, InType, Out, OutCount, OutType, Root, Comm);
}

ADPASS_BODY(int, MPI_Allgather, BLOCKS, Handle Comm) {
  const Side To = {Out, OutCount, OutType};
  state(Allgather, isInPlace(In) ? To.ownBlock(Comm) : Side{In, InCount, InType}, To, Sum, 0, Comm);
  return asWritten<MPI_Allgather>(Out, In, InCount, InType, Out, OutCount, OutType, Comm);
}

ADPASS_BODY(int, MPI_Alltoall, BLOCKS, Handle Comm) {
  const Side To = {Out, OutCount, OutType};
  state(Alltoall, isInPlace(In) ? To : Side{In, InCount, InType}, To, Sum, 0, Comm);
  return asWritten<MPI_Alltoall>(Out, In, InCount, InType, Out, OutCount, OutType, Comm);
}

} // namespace adpass::runtime
