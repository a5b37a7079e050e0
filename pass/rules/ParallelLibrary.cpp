// OpenMP, MPI, BLAS and cuBLAS. The calls that move numbers have bodies instead of entries: see
// runtime/blas and runtime/mpi.

#include "rules/Library.h"

namespace adpass {

// clang-format off
static const LibraryCall ParallelCalls[] = {
    // OpenMP. Prepare turns a fork into a call, as support/Teams.h describes.
    {"__kmpc_global_thread_num __kmpc_push_num_threads __kmpc_push_proc_bind "
     "__kmpc_for_static_fini __kmpc_dispatch_init_* __kmpc_dispatch_fini_* __kmpc_dispatch_deinit "
     "__kmpc_end_single __kmpc_end_master __kmpc_end_masked omp_get_* omp_in_* omp_init_* "
     "omp_destroy_* omp_set_num_threads omp_set_dynamic omp_set_schedule omp_set_nested "
     "omp_set_max_active_levels __adpass_team_*", Role::Inactive},
    {"omp_get_schedule", Role::Inactive, "ww"},
    {"__kmpc_for_static_init_*", Role::Worksharing, "---wwww"},
    {"__kmpc_dispatch_next_*", Role::Worksharing, "--wwww"},
    {"__kmpc_single __kmpc_master __kmpc_masked", Role::Worksharing},
    {"__kmpc_barrier __adpass_team_barrier", Role::Meeting},
    {"__kmpc_critical __kmpc_critical_with_hint __kmpc_end_critical __kmpc_ordered "
     "__kmpc_end_ordered omp_set_lock omp_unset_lock omp_test_lock omp_set_nest_lock "
     "omp_unset_nest_lock omp_test_nest_lock __adpass_team_lock __adpass_team_unlock "
     "__adpass_team_undo_turn __adpass_team_order __kmpc_flush", Role::Lock},
    {"__adpass_team_share", Role::Broadcast, "d"},
    {"__adpass_team_open __adpass_team_tape", Role::Tape},
    LibraryCall::refused("__kmpc_omp_task_alloc __kmpc_taskred_modifier_init", "an OpenMP task"),
    LibraryCall::refused("__tgt_* __kmpc_omp_target_task_alloc __kmpc_fork_teams omp_target_*",
                         "OpenMP's offloading or 'teams'"),
    LibraryCall::refused("__kmpc_cancel*", "OpenMP's 'cancel'"),
    LibraryCall::refused("__kmpc_doacross_init", "OpenMP's 'ordered' with dependences"),
    LibraryCall::refused("__kmpc_fork_call* __kmpc_serialized_parallel __kmpc_threadprivate_cached",
                         "this form of an OpenMP region or variable"),

    // MPI. What completes a receive out of sight would lose its derivative.
    {"MPI_Barrier MPI_Wtime MPI_Wtick MPI_Abort MPI_Pcontrol", Role::Inactive},
    {"MPI_Type_commit MPI_Initialized MPI_Finalized MPI_Query_thread", Role::Inactive, "w"},
    {"MPI_Comm_rank MPI_Comm_size MPI_Comm_dup MPI_Type_size MPI_Type_dup MPI_Get_address",
     Role::Inactive, "-w"},
    {"MPI_Type_get_extent", Role::Inactive, "-ww"},
    {"MPI_Get_count MPI_Get_elements MPI_Type_contiguous MPI_Cart_rank MPI_Dims_create",
     Role::Inactive, "--w"},
    {"MPI_Comm_split MPI_Cart_coords MPI_Type_create_resized", Role::Inactive, "---w"},
    {"MPI_Cart_shift", Role::Inactive, "---ww"},
    {"MPI_Type_vector MPI_Type_create_hvector MPI_Type_indexed MPI_Type_create_struct",
     Role::Inactive, "----w"},
    {"MPI_Cart_create", Role::Inactive, "-----w"},
    {"MPI_Type_create_subarray", Role::Inactive, "------w"},
    {"MPI_Testall MPI_Testany MPI_Testsome MPI_Waitsome MPI_Request_get_status MPI_Cancel "
     "MPI_Iprobe MPI_Mprobe MPI_Improbe MPI_Start MPI_Startall MPI_Get MPI_Rget MPI_Get_accumulate "
     "MPI_Win_fence MPI_Init MPI_Init_thread MPI_Finalize", Role::Refused},

    // cuBLAS.
    {"cublasSetStream cublasSetPointerMode cublasSetMathMode cublasSetAtomicsMode "
     "cublasSetWorkspace cublasGetStatusString cublasGetStatusName __adpass_cuda_note_pending",
     Role::Inactive, "", Space::Cuda},
    {"cublasCreate", Role::Inactive, "w", Space::Cuda},
    {"cublasGetStream cublasGetPointerMode cublasGetMathMode cublasGetVersion",
     Role::Inactive, "-w", Space::Cuda},
    {"cublasDestroy", Role::Destroy, "", Space::Cuda},

    // The namespaces of runtime/host/Maps.h.
    {"_ZN6adpass7runtime3map*", Role::Map, "kTdscf"},
    {"_ZN6adpass7runtime7reorder*", Role::Map, "kTdsc"},
    {"_ZN6adpass7runtime7message*", Role::Message, "kTdsc"},
    {"_ZN6adpass7runtime7receive*", Role::Receive, "kTdsc"},
    {"_ZN6adpass7runtime6primal*", Role::Primal, "www"},
    {"_ZN6adpass7runtime6queued*", Role::Primal, "wt", Space::Cuda},
    {"_ZN6adpass7runtime4mail*", Role::Primal},
    {"_ZN6adpass7runtime7destroy*", Role::Destroy},
    {"_ZN6adpass7runtime5query*", Role::Query},
};
// clang-format on

ArrayRef<LibraryCall> parallelLibrary() { return ParallelCalls; }

} // namespace adpass
