#include "analyse/Print.h"

#include "support/Operations.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/Support/FormattedStream.h"

namespace adpass {

static void print(raw_ostream &OS, const Place &P) {
  static const char *const Kinds[] = {"register", "stack",    "heap",   "variable",
                                      "caller",   "constant", "global", "library"};
  OS << ' ' << Kinds[P.Obj->Kind] << P.Obj->Id << '+' << P.At.Base;
  if (P.At.Stride)
    OS << '+' << P.At.Stride << 'k';
}

static void print(raw_ostream &OS, const Layout &L) {
  OS << " {";
  for (const Layout::Run &R : L.Runs) {
    OS << ' ' << R.Count << " x " << *R.Ty << " at " << R.Offset;
    if (R.Offset >= L.Prefix)
      OS << '+' << L.Period << 'k';
  }
  OS << (L.Gaps ? " gaps" : "") << (L.Cuts ? " cuts" : "") << (L.Conflict ? " conflict" : "")
     << " }";
}

namespace {
struct Annotator : AssemblyAnnotationWriter {
  explicit Annotator(const Activity &Active) : Active(Active) {}

  void printInfoComment(const Value &V, formatted_raw_ostream &OS) override {
    static const char *const Properties[] = {" active",  " shadowed", " scrambled",
                                             " untyped", " obscured", " filled"};
    const auto *I = dyn_cast<Instruction>(&V);
    if (!I)
      return;
    OS.PadToColumn(80) << ';' << (isRepeatable(*I) ? " repeatable" : "");
    for (auto [P, Name] : enumerate(Properties))
      OS << (Active.is(V, static_cast<Activity::Property>(P)) ? Name : "");
    for (const Place &P : Active.Pointers.targets(&V))
      print(OS, P);
    for (const Transfer &T : Active.Pointers.transfers(*I))
      if (T.To.InMemory || T.From.InMemory)
        print(OS, Active.Contents.of(T));
  }

  const Activity &Active;
};
} // namespace

void printAnalyses(raw_ostream &OS, const Function &F, const Activity &Active) {
  Annotator Comments(Active);
  F.print(OS, &Comments);
}

} // namespace adpass
