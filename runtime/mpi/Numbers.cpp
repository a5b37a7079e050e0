// A packed message is the basic elements of its datatype one after another, with no gaps. So the
// numbers are found from the way that the type was built, and MPI_Pack sees to where they lie.

#include "mpi/Numbers.h"

#include <string.h>

namespace adpass::runtime {

namespace {
enum class Kind : uint8_t { Float, Double, Integer, Text, Opaque };

struct Envelope {
  explicit Envelope(Handle Type) {
    int Combiner = 0;
    MPI_Type_get_envelope(Type, &Integers, &Addresses, &Types, &Combiner);
  }
  bool isBasic() const { return Types == 0; }
  int Integers = 0, Addresses = 0, Types = 0;
};
} // namespace

static size_t bytesIn(Handle Type) {
  int Bytes = 0;
  MPI_Type_size(Type, &Bytes);
  return Bytes;
}

static Kind kindOf(Handle Basic) {
  if (Basic == OfDouble || Basic == OfFloat)
    return Basic == OfDouble ? Kind::Double : Kind::Float;
  if (Basic == OfChar)
    return Kind::Text;
  char Name[256] = {};
  int Length = 0;
  MPI_Type_get_name(Basic, Name, &Length);
  auto Has = [&](const char *Word) { return strstr(Name, Word) != nullptr; };
  if (Has("COMPLEX") && bytesIn(Basic) <= 2 * sizeof(double))
    return bytesIn(Basic) == 2 * sizeof(double) ? Kind::Double : Kind::Float;
  const bool Whole = Has("INT") || Has("LONG") || Has("SHORT") || Has("UNSIGNED") || Has("BOOL");
  if (Has("LONG_DOUBLE"))
    failForBytes();
  return Whole && !Has("DOUBLE") && !Has("FLOAT") && !Has("CHAR") && !Has("INT8") ? Kind::Integer
                                                                                  : Kind::Opaque;
}

/// Visits the runs of one kind in \p Count packed elements.
template <class Visitor> static void forRuns(Handle Type, size_t Count, Visitor &Visit) {
  const Envelope E(Type);
  if (E.isBasic())
    return Visit(kindOf(Type), Count * bytesIn(Type));
  const Array<int> Integers(E.Integers);
  const Array<ptrdiff_t> Addresses(E.Addresses);
  const Array<Handle> Parts(E.Types);
  MPI_Type_get_contents(Type, E.Integers, E.Addresses, E.Types, Integers.Data, Addresses.Data,
                        Parts.Data);
  // Only a struct has several parts. Its integers are their number, and then a count for each.
  if (E.Types == 1 && bytesIn(*Parts.Data))
    forRuns(*Parts.Data, Count * (bytesIn(Type) / bytesIn(*Parts.Data)), Visit);
  for (size_t Element = 0; E.Types > 1 && Element < Count; ++Element)
    for (int Part = 0; Part < E.Types; ++Part)
      forRuns(Parts.Data[Part], Integers.Data[1 + Part], Visit);
  for (int Part = 0; Part < E.Types; ++Part)
    if (!Envelope(Parts.Data[Part]).isBasic())
      MPI_Type_free(&Parts.Data[Part]);
}

template <class T, class Function>
static void changeRun(char *Run, size_t Bytes, size_t &Done, size_t N, Function Change) {
  for (size_t At = 0; At < Bytes && Done < N; At += sizeof(T)) {
    T Value;
    memcpy(&Value, Run + At, sizeof Value);
    Change(Done++, Value, Run + At);
  }
}

/// Gives \p Change the index, the value and the address of each of the first \p N numbers.
template <class Function> static void change(Numbers Of, size_t N, bool Writes, Function Change) {
  if (!Of.Data || !N)
    return;
  const bool Direct = Envelope(Of.Type).isBasic();
  const int Count = static_cast<int>(Of.Count);
  const int Bytes = Direct ? 0 : static_cast<int>(Of.Count * bytesIn(Of.Type));
  const Array<char> Packed(Bytes);
  if (int At = 0; !Direct)
    MPI_Pack(Of.Data, Count, Of.Type, Packed.Data, Bytes, &At, Self);
  char *Run = Direct ? static_cast<char *>(Of.Data) : Packed.Data;
  size_t Done = 0;
  auto Visit = [&](Kind K, size_t Length) {
    if (K == Kind::Double)
      changeRun<double>(Run, Length, Done, N, Change);
    else if (K == Kind::Float)
      changeRun<float>(Run, Length, Done, N, Change);
    Run += Length;
  };
  forRuns(Of.Type, Of.Count, Visit);
  if (int At = 0; !Direct && Writes)
    MPI_Unpack(Packed.Data, Bytes, &At, Of.Data, Count, Of.Type, Self);
}

template <class T> static void store(char *Place, double Value) {
  const auto Rounded = static_cast<T>(Value);
  memcpy(Place, &Rounded, sizeof Rounded);
}

size_t Numbers::size(size_t Bytes) const {
  size_t N = 0;
  bool HasBytes = false, MayHideNumber = false;
  auto Visit = [&](Kind K, size_t Length) {
    Length = Length < Bytes ? Length : Bytes;
    Bytes -= Length;
    N += K == Kind::Double  ? Length / sizeof(double)
         : K == Kind::Float ? Length / sizeof(float)
                            : 0;
    HasBytes |= (K == Kind::Opaque || K == Kind::Text) && Length;
    MayHideNumber |= K == Kind::Opaque && Length >= sizeof(float);
  };
  if (Count)
    forRuns(Type, Count, Visit);
  // Characters beside numbers are taken for text.
  if (Data && (N ? MayHideNumber : HasBytes))
    failForBytes();
  return N;
}

void Numbers::read(double *Row, size_t N) const {
  change(*this, N, false, [=](size_t I, auto Old, char *) { Row[I] = Old; });
}

void Numbers::write(const double *Row, size_t N) const {
  change(*this, N, true, [=](size_t I, auto Old, char *At) { store<decltype(Old)>(At, Row[I]); });
}

void Numbers::add(const double *Row, size_t N) const {
  if (Envelope(Type).isBasic())
    return change(*this, N, true,
                  [=](size_t I, auto Old, char *At) { store<decltype(Old)>(At, Old + Row[I]); });
  // A type for sending may name a place twice. So each number is replaced with its index, and the
  // index that stays there stands for the place.
  const Array<double> Sums(N);
  const Array<uint32_t> Places(N);
  change(*this, N, true, [&](uint32_t I, auto Old, char *At) {
    Sums.Data[I] = Old;
    memcpy(At, &I, sizeof I);
  });
  change(*this, N, false, [&](size_t I, auto, char *At) {
    memcpy(&Places.Data[I], At, sizeof(uint32_t));
    Sums.Data[Places.Data[I]] += Row[I];
  });
  change(*this, N, true, [&](size_t I, auto Old, char *At) {
    store<decltype(Old)>(At, Sums.Data[Places.Data[I]]);
  });
}

void Numbers::take(double *Row, size_t N) const {
  change(*this, N, true, [=](size_t I, auto Old, char *At) {
    Row[I] = Old;
    store<decltype(Old)>(At, 0);
  });
}

} // namespace adpass::runtime
