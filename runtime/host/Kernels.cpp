#include "host/Kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace adpass::runtime {

Configuration Configuration::pop() {
  Configuration C{};
  CHECKED(__cudaPopCallConfiguration, &C.Grid, &C.Block, &C.SharedBytes, &C.Stream);
  return C;
}

void Configuration::push() const {
  CHECKED(__cudaPushCallConfiguration, Grid, Block, SharedBytes, Stream);
}

const Summary &summaryOf(Kernel &K) {
  const Summary *Known = __atomic_load_n(&K.Loaded, __ATOMIC_ACQUIRE);
  if (Known)
    return *Known;
  void *OnDevice = nullptr;
  Summary Head{};
  CHECKED(cudaGetSymbolAddress, &OnDevice, &K.Handles[NumVariants]);
  CHECKED(cudaMemcpy, &Head, OnDevice, sizeof Head, DeviceToHost);
  auto *Whole = static_cast<Summary *>(malloc(Head.Bytes));
  if (!Whole)
    __adpass_fail("out of memory for the summary of a kernel");
  CHECKED(cudaMemcpy, Whole, OnDevice, Head.Bytes, DeviceToHost);
  if (__atomic_compare_exchange_n(&K.Loaded, &Known, Whole, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE))
    return *Whole;
  free(Whole);
  return *Known;
}

Span<const Summary::Parameter> Arguments::parameters() const {
  return {reinterpret_cast<const Summary::Parameter *>(&S + 1), S.NumParameters};
}

Span<const Summary::Pointer> Arguments::pointers() const {
  return {reinterpret_cast<const Summary::Pointer *>(parameters().end()), S.NumPointers};
}

Span<const Summary::Float> Arguments::floats() const {
  return {reinterpret_cast<const Summary::Float *>(pointers().end()), S.NumFloats};
}

size_t Arguments::bytesFor(const Summary &S) {
  return NumLayers * (S.StructBytes + S.NumParameters * sizeof(char *));
}

/// The layer that \p L is the shadow of.
static Arguments::Layer primalOf(Arguments::Layer L) {
  return L == Arguments::AdjointTangent ? Arguments::Adjoint : Arguments::Primal;
}

void Arguments::gather(Layer L, char *Pack) {
  for (size_t I = 0; I < K.NumPlaces; ++I) {
    const Kernel::Place &At = K.Places[I];
    char *Home = At.How == Kernel::Empty      ? nullptr
                 : At.How == Kernel::Indirect ? *reinterpret_cast<char **>(Pack + At.Offset)
                                              : Pack + At.Offset;
    const char *Shadowed = home(primalOf(L), I);
    if (!Home || (L != Primal && (!Shadowed || Home == Shadowed)))
      continue;
    Homes[L][I] = Home;
    memcpy(Values[L] + parameters().First[I].Offset, Home, parameters().First[I].Bytes);
  }
}

/// A variable has the shadows of whichever slot points to it.
void Arguments::gatherVariable(const Summary::Pointer &P, const char *Slots,
                               char *const (&Packs)[NumLayers]) const {
  void *Address = P.Address;
  for (const Kernel::Variable &V : Span<const Kernel::Variable>{K.Variables, K.NumVariables})
    if (V.NameHash == P.NameHash)
      CHECKED(cudaGetSymbolAddress, &Address, V.Symbol);
  pointer(Primal, P) = static_cast<char *>(Address);
  for (size_t I = 0; Slots[I]; ++I)
    if (Slots[I] != NoPointer && reinterpret_cast<void **>(Packs[Primal])[I] == Address)
      for (const Layer L : (Layer[]){Tangent, Adjoint, AdjointTangent})
        if (has(L))
          pointer(L, P) = reinterpret_cast<char **>(Packs[L])[I];
}

Arguments::Arguments(Kernel &K, const char *Slots, char *const (&Packs)[NumLayers], char *Memory)
    : K(K), S(summaryOf(K)), Shape(Configuration::pop()) {
  Shape.Stream = Shape.Stream ? Shape.Stream : K.DefaultStream;
  memset(Memory, 0, bytesFor(S));
  for (const Layer L : (Layer[]){Primal, Tangent, Adjoint, AdjointTangent}) {
    Values[L] = Memory + L * (bytesFor(S) / NumLayers);
    if (Packs[L]) {
      Homes[L] = reinterpret_cast<char **>(Values[L] + S.StructBytes);
      gather(L, Packs[L]);
    }
  }
  for (const Summary::Pointer &P : pointers()) {
    if (P.Bytes)
      gatherVariable(P, Slots, Packs);
    for (const Layer L : (Layer[]){Tangent, Adjoint, AdjointTangent})
      if (has(L) && (!pointer(primalOf(L), P) || pointer(L, P) == pointer(primalOf(L), P)))
        pointer(L, P) = nullptr;
  }
}

/// pass/requests/Variants.cpp declares the parameters in the same order.
int Arguments::run(Variant V, char *Gradients, char *Ledger) const {
  // A value, its shadow and its gradient, and the tangents of the three.
  constexpr size_t MostPerParameter = 6;
  auto **Args = static_cast<void **>(
      __builtin_alloca((MostPerParameter * S.NumParameters + 1) * sizeof(void *)));
  auto **Sums = static_cast<char **>(__builtin_alloca(2 * S.NumParameters * sizeof(char *)));
  void **Next = Args;
  auto Append = [&](Layer Given, Layer Shadow) {
    for (const Summary::Parameter &P : parameters())
      if (Given == Primal || P.HasPointers || P.HasFloats)
        *Next++ = Values[Given] + P.Offset;
    for (const Summary::Parameter &P : parameters()) {
      if (V != Forward && P.HasPointers)
        *Next++ = Values[Shadow] + P.Offset;
      if (V != Forward && P.HasFloats) {
        *Sums = Gradients ? Gradients + Given * S.StructBytes + P.Offset : nullptr;
        *Next++ = Sums++;
      }
    }
  };
  Append(Primal, Adjoint);
  if (has(Tangent) || V == Forward)
    Append(Tangent, AdjointTangent);
  *Next = &Ledger;

  const size_t SharedBytes = sharedParts(V) * ((Shape.SharedBytes + 15) & ~size_t{15});
  if (SharedBytes) {
    FunctionAttributes Allowed{};
    CHECKED(cudaFuncGetAttributes, &Allowed, &K.Handles[V]);
    if (SharedBytes > static_cast<size_t>(Allowed.MaxDynamicSharedBytes))
      if (const int Status = cudaFuncSetAttribute(&K.Handles[V], MaxDynamicShared, SharedBytes))
        return Status;
  }
  return cudaLaunchKernel(&K.Handles[V], Shape.Grid, Shape.Block, Args, SharedBytes, Shape.Stream);
}

bool Arguments::runForward() const {
  int Status = 0;
  if (has(Tangent) || S.Tallied[Forward]) {
    require(Forward);
    if (!(Status = run(Forward)))
      return true;
  }
  auto **Args = static_cast<void **>(__builtin_alloca(S.NumParameters * sizeof(void *)));
  for (size_t I = 0; I < K.NumPlaces; ++I)
    Args[I] = Values[Primal] + parameters().First[I].Offset;
  if (cudaLaunchKernel(K.Stub, Shape.Grid, Shape.Block, Args, Shape.SharedBytes, Shape.Stream))
    return false;
  if (Status)
    fail("can be launched, but its derivative can't: ", cudaGetErrorString(Status));
  return true;
}

void Arguments::runReverse(Variant V, char *Gradients, char *Ledger) const {
  if (const int Status = run(V, Gradients, Ledger))
    fail("was launched, but its reverse kernel can't be: ", cudaGetErrorString(Status));
}

void Arguments::warnOfLosses(Layer L, uint64_t Facts) const {
  for (const Summary::Pointer &P : pointers()) {
    if (!(Facts & HasActiveInput) || !pointer(Primal, P))
      continue;
    const bool Direct = (P.Primal.Direct & WritesFloats) && !pointer(L, P);
    const bool Beyond =
        (P.Primal.Beyond & WritesFloats) && (!pointer(L, P) || (Facts & NoShadowsBeyond));
    const bool InVariable = Direct && P.Bytes;
    if ((InVariable || ((Direct || Beyond) && (Facts & ConstantReadLater))) &&
        !__atomic_exchange_n(&K.HasWarned, 1, __ATOMIC_RELAXED))
      fprintf(stderr, "ADPass: warning: the kernel %s writes numbers to %s\n", K.Name,
              InVariable
                  ? "a variable that is static or in another file, so they lose their "
                    "derivatives; pass the memory as an argument"
                  : "memory with no shadow, and they may be read back without their "
                    "derivatives; give the memory a shadow, or allocate it under the request");
  }
}

void Arguments::require(Variant V) const {
  if (!has(V))
    fail("has no derivative of the kind that is asked for: ",
         reinterpret_cast<const char *>(floats().end()));
}

void Arguments::fail(const char *Problem, const char *Detail) const {
  char Message[1024];
  snprintf(Message, sizeof Message, "the kernel %s %s%s", K.Name, Problem, Detail);
  __adpass_fail(Message);
}

} // namespace adpass::runtime
