// The reverse sweep needs the datatypes and communicators that the forward sweep had.

#include "mpi/Interface.h"

namespace adpass::runtime {

namespace destroy {
template <auto Free> static void handle(Handle H) { Free(&H); }
} // namespace destroy

#define FREE(Name, Null)                                                                           \
  ADPASS_BODY(int, Name, Handle *H) {                                                              \
    destroy::handle<Name>(*H);                                                                     \
    *H = Null;                                                                                     \
    return 0;                                                                                      \
  }
FREE(MPI_Type_free, NoType)
FREE(MPI_Comm_free, NoComm)

} // namespace adpass::runtime
