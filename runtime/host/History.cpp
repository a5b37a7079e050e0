#include "host/History.h"

#include <stdlib.h>

namespace adpass::runtime {

/// Copies are aligned as cudaMalloc's memory is. Slabs double up to the second size.
constexpr size_t Alignment = 256, SmallestSlab = size_t{2} << 20, LargestGrowth = size_t{1} << 30;

namespace {
struct AtClose {
  Deferred Header;
  History *Of;
};
} // namespace

History &History::of(Tape *T) {
  if (T->Outer)
    return *(T->Launches = &of(T->Outer));
  int Device = 0;
  CHECKED(cudaGetDevice, &Device);
  if (!T->Launches) {
    T->Launches = place(T, History(T, Device));
    static_cast<AtClose *>(__adpass_tape_defer(T, close, sizeof(AtClose)))->Of = T->Launches;
  }
  if (T->Launches->Device != Device)
    __adpass_fail("reverse mode needs one device to stay current from a request's first launch on");
  return *T->Launches;
}

void History::close(Deferred *D) {
  const History &H = *reinterpret_cast<AtClose *>(D)->Of;
  for (const List<char *> *Slab = H.Slabs; Slab; Slab = Slab->Next)
    CHECKED(cudaFree, Slab->Item);
  for (const Buffer *B = H.Buffers; B; B = B->Next)
    if (B->Copied)
      CHECKED(cudaEventDestroy, B->Copied);
}

int memoryTypeOf(const char *Pointer) {
  PointerAttributes Found{};
  CHECKED(cudaPointerGetAttributes, &Found, Pointer);
  return Found.Type;
}

/// Only the driver knows where an allocation starts and ends. The program needn't link it.
static bool findExtent(char *Pointer, char *&Base, size_t &Bytes) {
  constexpr unsigned DriverVersion = 12000;
  static void *Known;
  void *Function = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  if (!Function) {
    CHECKED(cudaGetDriverEntryPointByVersion, "cuMemGetAddressRange", &Function, DriverVersion, 0,
            nullptr);
    __atomic_store_n(&Known, Function, __ATOMIC_RELAXED);
  }
  using Query = int(char **, size_t *, const char *);
  // Asking about other memory would be an error, which a sanitizer reports.
  return Function && memoryTypeOf(Pointer) &&
         !reinterpret_cast<Query *>(Function)(&Base, &Bytes, Pointer);
}

void History::noteStream(void *Stream) {
  SeveralStreams |= AnyStream && Stream != LastStream;
  AnyStream = true;
  LastStream = Stream;
}

Buffer &History::buffer(char *Pointer, size_t Bytes, void *Stream) {
  noteStream(Stream);
  for (Buffer *B = Buffers; B; B = B->Next)
    if (B->Stream == Stream && B->contains(Pointer))
      return *B;
  char *Base = Pointer;
  const bool IsVariable = Bytes;
  // A pointer may be just past the end.
  if (!Bytes && !findExtent(Pointer, Base, Bytes) && !findExtent(Pointer - 1, Base, Bytes)) {
    Base = Pointer;
    Bytes = 0;
  }
  return *(Buffers = place(T, Buffer{Buffers, Base, Bytes, Stream,
                                     memoryTypeOf(Base) != DeviceMemory, IsVariable}));
}

Version &History::current(Buffer &B) {
  if (!B.Current && B.Spare) {
    B.Current = B.Spare;
    B.Spare = B.Spare->NextSpare;
    *B.Current = {&B, B.Current->Room};
  }
  return *(B.Current = B.Current ? B.Current : place(T, Version{&B}));
}

static void recycle(Version &V) {
  if (V.Holders || V.Of->Current == &V)
    return;
  V.NextSpare = V.Of->Spare;
  V.Of->Spare = &V;
}

void History::release(Version &V, bool Unused) {
  V.Users -= Unused;
  --V.Holders;
  recycle(V);
}

namespace {
/// A copy on the host of memory that may hold pointers.
class Words {
public:
  Words(const Buffer &B, char *Data)
      : B(B), Data(Data), Copy(static_cast<char **>(malloc(B.Bytes))) {
    if (!Copy)
      __adpass_fail("out of memory for a copy of device memory that holds pointers");
    move(static_cast<void *>(Copy), Data);
  }
  Words(const Words &) = delete;
  ~Words() { free(static_cast<void *>(Copy)); }

  size_t size() const { return B.Bytes / sizeof(char *); }
  char *&operator[](size_t I) const { return Copy[I]; }
  bool isPointer(size_t I) const {
    // No small integer is an address, and nor is a double of any ordinary size.
    const auto Bits = reinterpret_cast<uintptr_t>(Copy[I]);
    return Bits >> 20 && !(Bits >> 57) && (memoryTypeOf(Copy[I]) || memoryTypeOf(Copy[I] - 1));
  }
  void writeBack() const { move(Data, static_cast<void *>(Copy)); }

private:
  void move(void *To, const void *From) const {
    CHECKED(cudaMemcpyAsync, To, From, B.Bytes, AnyDirection, B.Stream);
    synchronise(B.Stream);
  }

  const Buffer &B;
  char *Data, **Copy;
};
} // namespace

List<Buffer *> *History::targets(Buffer &B) {
  Version &V = current(B);
  if (V.Scanned || !B.Bytes)
    return V.Targets;
  V.Scanned = true;
  const Words Held(B, B.Base);
  for (size_t I = 0; I < Held.size(); ++I)
    if (!(V.Targets && V.Targets->Item->contains(Held[I])) && Held.isPointer(I))
      V.Targets = place(T, List<Buffer *>{V.Targets, &buffer(Held[I], 0, B.Stream)});
  return V.Targets;
}

void History::swapPointers(const Version &V) {
  const Words Old(*V.Of, V.Saved), New(*V.Of, V.Of->Base);
  for (size_t I = 0; I < Old.size(); ++I)
    if (char *Was = Old[I]; Was != New[I] && (Old.isPointer(I) || New.isPointer(I))) {
      Old[I] = New[I];
      New[I] = Was;
    }
  Old.writeBack();
  New.writeBack();
}

char *History::allocate(size_t Bytes) {
  Bytes = (Bytes + Alignment - 1) & ~(Alignment - 1);
  if (Bytes > static_cast<size_t>(End - Top)) {
    size_t Wanted = Allocated < SmallestSlab    ? SmallestSlab
                    : Allocated < LargestGrowth ? Allocated
                                                : LargestGrowth;
    Wanted = Wanted > Bytes ? Wanted / Bytes * Bytes : Bytes;
    void *Slab = nullptr;
    while (const int Status = cudaMalloc(&Slab, Wanted)) {
      if (Wanted == Bytes)
        __adpass_check_shadow(
            0, Status,
            "cudaMalloc, to save the whole of an allocation that a reverse kernel reads,");
      cudaGetLastError();
      Wanted = Bytes;
    }
    Top = static_cast<char *>(Slab);
    End = Top + Wanted;
    Allocated += Wanted;
    Slabs = place(T, List<char *>{Slabs, Top});
  }
  Top += Bytes;
  return Top - Bytes;
}

char *History::scratch(size_t Bytes) {
  return Bytes > ScratchBytes ? Scratch = allocate(ScratchBytes = Bytes) : Scratch;
}

/// Where the user has given no budget, a loop's allowance stands for half of the device's memory.
size_t History::costOf(size_t Bytes) {
  if (T->Budget != DefaultBudget)
    return Bytes;
  if (size_t Free = 0, Total = 0; !BytesPerUnit) {
    CHECKED(cudaMemGetInfo, &Free, &Total);
    BytesPerUnit = (Free + Allocated) / 2 / DefaultAllowance + 1;
  }
  return Bytes / BytesPerUnit;
}

void History::charge(Tape *To) {
  // Asking the device about its memory is slow, so a small request doesn't.
  if (T->Budget == DefaultBudget && Uncharged < DefaultAllowance)
    return;
  To->Spent += costOf(Uncharged);
  Uncharged = 0;
}

void History::retire(Buffer &B) {
  Version *V = B.Current;
  B.Current = nullptr;
  if (V)
    recycle(*V);
  if (!V || !V->Users)
    return;
  if (!B.Bytes)
    __adpass_fail("reverse mode must save memory that a kernel has read, and CUDA doesn't know its "
                  "size; pass pointers into allocations that CUDA made");
  V->Saved = V->Room = V->Room ? V->Room : allocate(B.Bytes);
  Uncharged += B.Bytes;
  CHECKED(cudaMemcpyAsync, V->Saved, B.Base, B.Bytes, AnyDirection, B.Stream);
  B.CopiedSince = true;
}

void History::beforeWrite(const void *Pointer, void *Stream) {
  noteStream(Stream);
  for (Buffer *B = Buffers; B; B = B->Next) {
    if (Pointer && !B->contains(Pointer))
      continue;
    retire(*B);
    if (B->Stream == Stream)
      continue;
    if (B->CopiedSince) {
      if (!B->Copied)
        CHECKED(cudaEventCreateWithFlags, &B->Copied, EventDisableTiming);
      CHECKED(cudaEventRecord, B->Copied, B->Stream);
      B->CopiedSince = false;
    }
    if (B->Copied)
      CHECKED(cudaStreamWaitEvent, Stream, B->Copied, 0);
  }
}

void History::beforeWriteOfVariables(void *Stream) {
  for (const Buffer *B = Buffers; B; B = B->Next)
    if (B->IsVariable)
      beforeWrite(B->Base, Stream);
}

void History::beforeUnknownCode() {
  for (Buffer *B = Buffers; B; B = B->Next) {
    retire(*B);
    if (B->CopiedSince || B->Copied)
      synchronise(B->Stream);
    B->CopiedSince = false;
  }
}

} // namespace adpass::runtime
