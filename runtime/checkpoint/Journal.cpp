#include "checkpoint/Journal.h"

namespace adpass::runtime {

constexpr size_t LineBytes = Line::Size, PageLines = 32, PageBytes = LineBytes * PageLines;
constexpr uint64_t WholeLine = ~uint64_t{0};

/// Only bytes that differ are written, since what a loop reads may be read-only.
__attribute__((noinline)) static void update(char *To, const char *From, uint64_t Mask) {
  if (Mask != WholeLine) {
    for (; Mask; Mask &= Mask - 1)
      if (const int I = __builtin_ctzll(Mask); To[I] != From[I])
        To[I] = From[I];
  } else if (__builtin_memcmp(To, From, LineBytes) != 0) {
    __builtin_memcpy(To, From, LineBytes);
  }
}

void Line::write() const { update(Address, Bytes, Mask); }

namespace {
struct Marks : Entry {
  using Entry::Entry;
  uint64_t Masks[PageLines] = {};
};

class Page : public Piece {
public:
  explicit Page(uintptr_t Key) : Piece(Key, sizeof(Page)) {}

  static Page &in(Journal &J, uintptr_t Key) {
    Page *Found = J.find<Page>(Key);
    return Found ? *Found : *J.add(new Page(Key));
  }

  char *memory(size_t Line) const { return reinterpret_cast<char *>(Key) + Line * LineBytes; }

  void take(size_t Line, const char *From, uint64_t Mask) {
    if ((Mask &= ~Masks[Line]) == WholeLine)
      __builtin_memcpy(Lines[Line], From, LineBytes);
    else if (Mask)
      update(Lines[Line], From, Mask);
    Masks[Line] |= Mask;
  }

  void absorb(const Piece &Later) override {
    const auto &Other = static_cast<const Page &>(Later);
    for (size_t Line = 0; Line < PageLines; ++Line)
      take(Line, Other.Lines[Line], Other.Masks[Line]);
  }
  void saveAgain(Journal &Into) const override {
    Page &Other = in(Into, Key);
    for (size_t Line = 0; Line < PageLines; ++Line)
      Other.take(Line, memory(Line), Masks[Line]);
  }
  void restore() const override {
    for (size_t Line = 0; Line < PageLines; ++Line)
      update(memory(Line), Lines[Line], Masks[Line]);
  }

  uint64_t Masks[PageLines] = {};
  char Lines[PageLines][LineBytes] = {};
};
} // namespace

/// Calls \p Visit with the page, the line and the mask of each part of some bytes.
template <class Visitor> static void forEachLine(const char *Start, size_t Bytes, Visitor Visit) {
  for (auto At = reinterpret_cast<uintptr_t>(Start); Bytes;) {
    const size_t Offset = At % LineBytes, Length = lesser(Bytes, LineBytes - Offset);
    Visit(At & ~(PageBytes - 1), At / LineBytes % PageLines,
          WholeLine >> (LineBytes - Length) << Offset);
    At += Length;
    Bytes -= Length;
  }
}

void FreshBytes::add(const char *Start, size_t Bytes) {
  Marks *Current = nullptr;
  forEachLine(Start, Bytes, [&](uintptr_t Key, size_t Line, uint64_t Mask) {
    if (!Current || Current->Key != Key)
      Current = Pages.find<Marks>(Key);
    if (!Current)
      Current = Pages.insert(new Marks(Key));
    Current->Masks[Line] |= Mask;
  });
}

void FreshBytes::clear() {
  Pages.drain<Marks>([](Marks *Each) { delete Each; });
}

template <class Visitor>
void Journal::forEachUnsaved(const char *Start, size_t Bytes, const FreshBytes &Fresh,
                             Visitor Visit) {
  uintptr_t Known = 0;
  const Marks *Skipped = nullptr;
  Page *Current = nullptr;
  forEachLine(Start, Bytes, [&](uintptr_t Key, size_t Line, uint64_t Mask) {
    if (Key != Known) {
      Skipped = Fresh.Pages.find<Marks>(Known = Key);
      Current = nullptr;
    }
    if (Skipped && !(Mask &= ~Skipped->Masks[Line]))
      return;
    Current = Current ? Current : &Page::in(*this, Key);
    if (Mask &= ~Current->Masks[Line])
      Visit(*Current, Line, Mask);
  });
}

void Journal::save(const char *Start, size_t Bytes, const FreshBytes &Fresh) {
  forEachUnsaved(Start, Bytes, Fresh,
                 [](Page &P, size_t Line, uint64_t Mask) { P.take(Line, P.memory(Line), Mask); });
}

bool Journal::has(const char *Start, size_t Bytes) const {
  const auto At = reinterpret_cast<uintptr_t>(Start);
  if (Bytes - 1 >= LineBytes - At % LineBytes)
    return false;
  const Page *Found = find<Page>(At & ~(PageBytes - 1));
  return Found &&
         !(~Found->Masks[At / LineBytes % PageLines] >> At % LineBytes << (LineBytes - Bytes));
}

void Journal::compare(const char *Start, size_t Bytes, const FreshBytes &Fresh,
                      const Journal &Known, Array<Line> &Changed) {
  forEachUnsaved(Start, Bytes, Fresh, [&](Page &P, size_t At, uint64_t Mask) {
    P.Masks[At] |= Mask;
    const Page *Old = Known.find<Page>(P.Key);
    if (!Old || !(Mask &= Old->Masks[At]))
      return;
    Line Now{P.memory(At), Mask, {}};
    __builtin_memcpy(Now.Bytes, Old->Lines[At], LineBytes);
    update(Now.Bytes, Now.Address, Mask);
    if (__builtin_memcmp(Now.Bytes, Old->Lines[At], LineBytes) != 0)
      Changed.push(Now);
  });
}

void Journal::moveNowTo(Journal &Known) {
  Pieces.drain<Page>([&](Page *Each) {
    Page &Old = Page::in(Known, Each->Key);
    for (size_t Line = 0; Line < PageLines; ++Line)
      Old.Masks[Line] &= ~Each->Masks[Line];
    Each->saveAgain(Known);
    delete Each;
  });
  Cost = 0;
}

void Journal::absorb(Journal &Later) {
  Later.Pieces.drain<Piece>([&](Piece *Each) {
    Piece *Own = find<Piece>(Each->Key);
    if (!Own)
      return void(add(Each));
    Own->absorb(*Each);
    Cost += greater(Own->Cost, Each->Cost) - Own->Cost;
    Own->Cost = greater(Own->Cost, Each->Cost);
    delete Each;
  });
}

void Journal::restore(Journal *Before) {
  Pieces.drain<Piece>([&](Piece *Each) {
    if (Before)
      Each->saveAgain(*Before);
    Each->restore();
    delete Each;
  });
  Cost = 0;
}

void Journal::clear() {
  Pieces.drain<Piece>([](Piece *Each) { delete Each; });
  Cost = 0;
}

} // namespace adpass::runtime
