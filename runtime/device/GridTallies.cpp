// The tallies of numbers that a whole grid shares. Blocks add to one of several rows, so that no
// address is hot, and the last block of each row adds it to the total.

#include "device/Tally.h"

using namespace adpass::runtime;

namespace {

struct Row {
  uint64_t Owner; ///< In the row of the total: the launch that has these rows, or zero.
  uint64_t Arrived;

  Cell *cells() { return reinterpret_cast<Cell *>(this + 1); }
};

/// The rows of one launch in a table.
class Grid {
public:
  ALWAYS_INLINE Grid(char *Table, unsigned Sums) : Bytes(gridRowBytes(Sums)) {
    asm("mov.u64 %0, %%gridid;" : "=l"(Launch));
    First = Table + Launch % GridsInTable * (GridRows + 1) * Bytes;
  }

  ALWAYS_INLINE Row &total() const { return *reinterpret_cast<Row *>(First + GridRows * Bytes); }
  ALWAYS_INLINE Row &own() const {
    return *reinterpret_cast<Row *>(First + blockInGrid() % GridRows * Bytes);
  }

  /// Waits, if another launch has the rows. That one can't finish if this one starves it.
  ALWAYS_INLINE void claim() const {
    for (unsigned Tries = 0; static_cast<volatile uint64_t &>(total().Owner) != Launch + 1;)
      if (uint64_t None = 0; !replace(&total().Owner, None, Launch + 1) && ++Tries == 1U << 28)
        __adpass_fail("in deterministic mode, a launch waited minutes for another of its kernel");
  }

private:
  uint64_t Launch;
  size_t Bytes;
  char *First;
};

} // namespace

/// The pass has proved that a sum has one address, if nothing changes the memory that leads to it.
ALWAYS_INLINE static void checkAddress(uint64_t Old, uint64_t Address) {
  if (Old && Old != Address)
    __adpass_fail("in deterministic mode, a kernel can't change the pointer to a shared gradient");
}

/// Unless the lanes have one sum each, only the first has any.
ALWAYS_INLINE static void addToCell(Cell &Into, uint64_t Address, double Amount, bool EachHasOne) {
  const bool Tells =
      (!EachHasOne || !(__nvvm_match_any_sync_i64(__nvvm_activemask(), Address) & lanesBelow())) &&
      Address;
  const uint64_t Old = Tells ? exchange(reinterpret_cast<uint64_t *>(&Into.Address), Address) : 0;
  addToTally(&Into.Sum, Amount, EachHasOne ? Spread::Uniform : Spread::Strided);
  checkAddress(Old, Address);
}

ALWAYS_INLINE static void moveCells(Cell *From, Cell *To, unsigned Sums, unsigned Lanes) {
  constexpr unsigned Words = sizeof(Cell) / 8;
#pragma nounroll
  for (unsigned I = __builtin_popcount(Lanes & lanesBelow()); I < Words * Sums;
       I += __builtin_popcount(Lanes)) {
    const uint64_t Word = exchange<uint64_t>(reinterpret_cast<uint64_t *>(From) + I, 0);
    uint64_t *Into = reinterpret_cast<uint64_t *>(To) + I;
    if (Word && I % Words == Words - 1)
      checkAddress(exchange(Into, Word), Word);
    else if (Word)
      finishAdding(Into, tagOf(Word), sumOf(Word), addAtomically<uint64_t>(Into, sumOf(Word)));
  }
}

/// Counts \p Lanes as done with a row, and says whether they are the last of \p Expected.
ALWAYS_INLINE static bool arrive(Row &To, uint64_t Expected, unsigned Lanes) {
  __nvvm_membar_gl();
  __nvvm_bar_warp_sync(Lanes);
  const bool IsLast =
      !(Lanes & lanesBelow()) && addAtomically<uint64_t>(&To.Arrived, 1) + 1 == Expected;
  if (IsLast) {
    exchange<uint64_t>(&To.Arrived, 0);
    __nvvm_membar_gl();
  }
  return __nvvm_vote_any_sync(Lanes, IsLast);
}

/// The cells in \p Table that this block adds to.
ADPASS_INLINE Cell *__adpass_grid_enter(char *Table, unsigned Sums) {
  const Grid Rows(Table, Sums);
  Rows.claim();
  return Rows.own().cells();
}

/// The last \p Lanes of a row's last block add that row to the total. Returns the total to one lane
/// of the whole grid.
ADPASS_INLINE Cell *__adpass_grid_merge(char *Table, unsigned Sums, unsigned Lanes) {
  const Grid Rows(Table, Sums);
  const uint64_t Blocks = blocksInGrid();
  if (!arrive(Rows.own(), (Blocks - blockInGrid() % GridRows + GridRows - 1) / GridRows, Lanes))
    return nullptr;
  moveCells(Rows.own().cells(), Rows.total().cells(), Sums, Lanes);
  return arrive(Rows.total(), Blocks < GridRows ? Blocks : GridRows, Lanes) &&
                 !(Lanes & lanesBelow())
             ? Rows.total().cells()
             : nullptr;
}

/// Leaves the rows of \p Total, which are all zeros again, to another launch.
ADPASS_API void __adpass_grid_leave(Cell *Total) {
  __nvvm_membar_gl();
  exchange<uint64_t>(&(reinterpret_cast<Row *>(Total) - 1)->Owner, 0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DEFINE_FOR(T)                                                                              \
  ADPASS_INLINE void __adpass_shadow_block_tally_##T(Cell *Into, Owed<T> *Held, int Together) {    \
    addToCell(*Into, reinterpret_cast<uintptr_t>(Held->Address), Held->Sum, !Together);            \
  }                                                                                                \
  ADPASS_INLINE void __adpass_shadow_settle_##T(Cell *Total) {                                     \
    settle<T>(&Total->Sum, exchange<void *>(&Total->Address, nullptr));                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_FOR(half)
DEFINE_FOR(bfloat)
DEFINE_FOR(float)
DEFINE_FOR(double)
