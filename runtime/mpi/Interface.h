// The part of MPI that derivatives use. MPI has no one binary interface, so this folder is compiled
// once for Open MPI's, and once for that of MPICH and its relatives.
#pragma once

#include "host/Maps.h"

namespace adpass::runtime {

#ifdef ADPASS_MPICH
using Handle = int;
#define MPI_HANDLE(Name, OpenMpi, Mpich) constexpr Handle Name = static_cast<Handle>(Mpich##U)
constexpr int AnySource = -2, NoProcess = -1, LargestTagKey = 0x64400001;
constexpr intptr_t InPlace = -1, NoStatus = 1;
struct Status {
  int Count[2], Source, Tag, Error;
};
#else
using Handle = struct OpenMpiObject *;
#define MPI_HANDLE(Name, OpenMpi, Mpich)                                                           \
  extern "C" OpenMpiObject ompi_##OpenMpi;                                                         \
  constexpr Handle Name = &ompi_##OpenMpi
constexpr int AnySource = -1, NoProcess = -2, LargestTagKey = 0;
constexpr intptr_t InPlace = 1, NoStatus = 0;
struct Status {
  int Source, Tag, Error, Cancelled;
  size_t Count;
};
#endif
constexpr int AnyTag = -1;

inline bool isInPlace(const void *Buffer) { return reinterpret_cast<intptr_t>(Buffer) == InPlace; }
inline bool isIgnored(const Status *S) { return reinterpret_cast<intptr_t>(S) == NoStatus; }

// NOLINTBEGIN(readability-identifier-naming, misc-misplaced-const)
MPI_HANDLE(World, mpi_comm_world, 0x44000000);
MPI_HANDLE(Self, mpi_comm_self, 0x44000001);
MPI_HANDLE(NoComm, mpi_comm_null, 0x04000000);
MPI_HANDLE(NoType, mpi_datatype_null, 0x0c000000);
MPI_HANDLE(OfDouble, mpi_double, 0x4c00080b);
MPI_HANDLE(OfFloat, mpi_float, 0x4c00040a);
MPI_HANDLE(OfDoubleAndInt, mpi_double_int, 0x8c000001);
MPI_HANDLE(OfByte, mpi_byte, 0x4c00010d);
MPI_HANDLE(OfChar, mpi_char, 0x4c000101);
MPI_HANDLE(OfUnsignedChar, mpi_unsigned_char, 0x4c000102);
MPI_HANDLE(OfUint8, mpi_uint8_t, 0x4c00013b);
MPI_HANDLE(OfPacked, mpi_packed, 0x4c00010f);
MPI_HANDLE(OfInt, mpi_int, 0x4c000405);
MPI_HANDLE(OfUnsigned, mpi_unsigned, 0x4c000406);
MPI_HANDLE(OfLong, mpi_long, 0x4c000807);
MPI_HANDLE(OfUnsignedLong, mpi_unsigned_long, 0x4c000808);
MPI_HANDLE(OfLongLong, mpi_long_long_int, 0x4c000809);
MPI_HANDLE(Maximum, mpi_op_max, 0x58000001);
MPI_HANDLE(Minimum, mpi_op_min, 0x58000002);
MPI_HANDLE(Sum, mpi_op_sum, 0x58000003);
MPI_HANDLE(WhereMaximum, mpi_op_maxloc, 0x5800000c);

using Destructor = int(Handle Comm, int Key, void *Value, void *);
using Blocks = int(const void *, int, Handle Type, void *, int, Handle, Handle Comm);
using RootedBlocks = int(const void *, int, Handle Type, void *, int, Handle, int Root,
                         Handle Comm);
using Reduction = int(const void *, void *, int, Handle Type, Handle Op, Handle Comm);

extern "C" {
int MPI_Comm_rank(Handle, int *);
int MPI_Comm_size(Handle, int *);
int MPI_Comm_test_inter(Handle, int *);
int MPI_Comm_create_keyval(void *Copy, Destructor *, int *Key, void *);
int MPI_Comm_get_attr(Handle, int Key, void *Value, int *Found);
int MPI_Comm_set_attr(Handle, int Key, void *Value);
double MPI_Wtime();

int MPI_Type_size(Handle, int *);
int MPI_Type_get_extent(Handle, ptrdiff_t *Start, ptrdiff_t *Extent);
int MPI_Type_get_name(Handle, char *, int *Length);
int MPI_Type_get_envelope(Handle, int *Integers, int *Addresses, int *Types, int *Combiner);
int MPI_Type_get_contents(Handle, int, int, int, int *, ptrdiff_t *, Handle *);
int MPI_Type_dup(Handle, Handle *);
int MPI_Type_free(Handle *);
int MPI_Pack(const void *, int Count, Handle Type, void *, int Bytes, int *At, Handle Comm);
int MPI_Unpack(const void *, int Bytes, int *At, void *, int Count, Handle Type, Handle Comm);

int MPI_Isend(const void *, int, Handle Type, int To, int Tag, Handle Comm, Handle *Request);
int MPI_Recv(void *, int, Handle Type, int From, int Tag, Handle Comm, Status *);
int MPI_Probe(int From, int Tag, Handle Comm, Status *);
int MPI_Iprobe(int From, int Tag, Handle Comm, int *Found, Status *);
int MPI_Wait(Handle *Request, Status *);
int MPI_Test(Handle *Request, int *Done, Status *);
int MPI_Request_get_status(Handle Request, int *Done, Status *);
int MPI_Get_count(const Status *, Handle Type, int *);

int MPI_Bcast(void *, int, Handle Type, int Root, Handle Comm);
int MPI_Reduce(const void *, void *, int, Handle Type, Handle Op, int Root, Handle Comm);
Reduction MPI_Allreduce, MPI_Reduce_scatter_block;
RootedBlocks MPI_Gather, MPI_Scatter;
Blocks MPI_Allgather, MPI_Alltoall;
}
// NOLINTEND(readability-identifier-naming, misc-misplaced-const)

/// Memory on the heap, which starts as zeros.
template <class T> T *allocate(size_t Count, size_t Extra = 0) {
  void *Memory = __builtin_calloc(Count * sizeof(T) + Extra + 1, 1);
  if (!Memory)
    __adpass_fail("out of memory for the derivative of a message");
  return static_cast<T *>(Memory);
}

template <class T> struct Array {
  explicit Array(size_t Count) : Data(allocate<T>(Count)) {}
  Array(const Array &) = delete;
  ~Array() { __builtin_free(static_cast<void *>(Data)); }
  T *Data;
};

} // namespace adpass::runtime
