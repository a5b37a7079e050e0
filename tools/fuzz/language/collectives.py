"""The CUDA functions that several threads call together. A warp's take a mask of lanes first."""

WARP = 32
ALL_LANES = -1

BLOCK_BARRIER, WARP_BARRIER = "__syncthreads", "__syncwarp"
BLOCK_COUNT, BLOCK_AND, BLOCK_OR = "__syncthreads_count", "__syncthreads_and", "__syncthreads_or"
BALLOT, WARP_ALL, WARP_ANY = "__ballot_sync", "__all_sync", "__any_sync"
# After the mask come a value, a lane or a distance, and a width.
SHUFFLE, UP, DOWN, XOR = "__shfl_sync", "__shfl_up_sync", "__shfl_down_sync", "__shfl_xor_sync"

SHUFFLES = SHUFFLE, UP, DOWN, XOR
WIDTHS = 1, 2, 4, 8, 16, 32
OF_BLOCK = BLOCK_BARRIER, BLOCK_COUNT, BLOCK_AND, BLOCK_OR
# Only these order the threads' accesses to memory.
BARRIERS = *OF_BLOCK, WARP_BARRIER
