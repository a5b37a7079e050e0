//===- DeviceLibrary.cpp - The functions that the driver gives to kernels -===//

#include "runtime/Grid.h"
#include "runtime/Memory.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string_view>

using namespace adpass::emu;

EMU_EXPORT void *adpassEmuMalloc(size_t Bytes) {
  instance<Memory>().HeapIsInUse = true;
  return instance<Memory>().allocate(std::max<size_t>(Bytes, 1), Origin::DeviceHeap);
}

EMU_EXPORT void adpassEmuFree(void *Pointer) {
  if (!Pointer)
    return;
  const Allocation *Found = instance<Memory>().findStart(Pointer);
  if (!Found || Found->From != Origin::DeviceHeap) {
    reportInThread("free of %p, which is not a live result of malloc", Pointer);
    failLaunch(Status::IllegalAddress);
  }
  instance<Memory>().release(*Found);
}

EMU_EXPORT void adpassEmuTrap() {
  reportInThread("trap");
  failLaunch(Status::LaunchFailure);
}

EMU_EXPORT void adpassEmuAssertFail(const char *Condition, const char *File, unsigned Line,
                                    const char *Function, size_t /*CharBytes*/) {
  reportInThread("%s:%u: %s: Assertion `%s` failed.", File, Line, Function, Condition);
  failLaunch(Status::Assert);
}

/// The position of the Nth set bit, counting up from \p Base, or down if N is negative.
EMU_EXPORT int adpassEmuFindNthSet(uint32_t Mask, uint32_t Base, int N) {
  if (N == 0)
    return Base < 32 && Mask >> Base & 1 ? Base : -1;
  int Step = N > 0 ? 1 : -1;
  for (uint32_t Position = Base; Position < 32; Position += Step)
    if (Mask >> Position & 1 && (N -= Step) == 0)
      return Position;
  return -1;
}

/// Takes the next of printf's arguments, which are packed like the fields of a struct.
template <class Type> static Type take(const char *&Arguments) {
  Arguments += -reinterpret_cast<uintptr_t>(Arguments) % sizeof(Type);
  Type Value;
  std::memcpy(static_cast<void *>(&Value), Arguments, sizeof(Type));
  Arguments += sizeof(Type);
  return Value;
}

static void printConversion(std::string Format, const char *&Arguments) {
  for (size_t Star = 0; (Star = Format.find('*')) != std::string::npos;)
    Format.replace(Star, 1, std::to_string(take<int>(Arguments)));
  auto Has = [&](const char *Letters) { return Format.find_first_of(Letters) != Format.npos; };
  if (Has("s"))
    std::printf(Format.c_str(), instance<Memory>().storageOf(take<const char *>(Arguments)));
  else if (Has("aAeEfFgG"))
    std::printf(Format.c_str(), take<double>(Arguments));
  else if (Has("ljztp"))
    std::printf(Format.c_str(), take<int64_t>(Arguments));
  else
    std::printf(Format.c_str(), take<int>(Arguments));
}

/// Returns the number of conversions, as the device's printf does.
EMU_EXPORT int adpassEmuPrint(const char *Format, const char *Arguments) {
  int Conversions = 0;
  for (std::string_view Rest = instance<Memory>().storageOf(Format); !Rest.empty();) {
    size_t Last = Rest[0] == '%' ? Rest.find_first_of("%aAcdeEfFgGiopsuxX", 1) : 0;
    if (Last == std::string_view::npos)
      break;
    if (Last == 0 || Rest[Last] == '%') {
      std::putchar(Rest[0]);
    } else {
      printConversion(std::string(Rest.substr(0, Last + 1)), Arguments);
      ++Conversions;
    }
    Rest.remove_prefix(Last + 1);
  }
  return Conversions;
}

// The host's back end calls these two to narrow to bfloat, and libgcc has them only since GCC 13.
// A bfloat is returned in the low bits of the register that returns a float.

EMU_EXPORT float __truncdfbf2(double Value) {
  constexpr int Digits = 8, LeastExponent = -125;
  int Exponent = 0;
  std::frexp(Value, &Exponent);
  int Scale = Digits - std::max(Exponent, LeastExponent);
  auto Rounded = static_cast<float>(std::ldexp(std::nearbyint(std::ldexp(Value, Scale)), -Scale));
  uint32_t Bits = 0;
  std::memcpy(&Bits, &Rounded, sizeof Bits);
  Bits >>= 16;
  std::memcpy(&Rounded, &Bits, sizeof Bits);
  return Rounded;
}

EMU_EXPORT float __truncsfbf2(float Value) { return __truncdfbf2(Value); }
