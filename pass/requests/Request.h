// Requests: the calls to __autodiff and __fwddiff, and what they ask for.
//
// The later stages never see the C ABI. They differentiate an entry function, which takes pointers
// and integers as they are, and everything else, the result included, through private memory:
//
//   void entry(ptr %x, i32 %n, ptr %result) { *%result = f(*%x, %n) }
//
// So seeds, tangents and gradients all travel in shadows, whatever their type. The memory is gone
// once the derivative has been inlined.
#pragma once

#include "requests/Signature.h"
#include "support/Diagnostics.h"

namespace adpass {

enum class Mode { Forward, Reverse };
/// Which sweeps of reverse mode a request makes.
enum class Half { Both, First, Second };
enum class Marker {
  // For the next argument.
  Const,
  Dup,
  DupNoNeed,
  Strided,
  StridedNoNeed,
  Out,
  // For the request.
  PrimalReturn,
  NoPrimalReturn,
  ConstReturn,
  Width,
  Join,
  Ignored,
  Refused
};

/// A value as a request passes it: in one or more operands, or in memory that one points to.
struct Passed {
  SmallVector<Use *, 2> Operands;
  bool ByVal = false;
};

struct RequestArgument {
  Marker Kind;
  Passed Primal;
  SmallVector<Passed, 1> Shadows; ///< One for each direction, or the first if there is a stride.
  Use *Stride = nullptr;

  bool hasShadow(const Parameter &P) const { return Kind != Marker::Const && !P.Ty->isIntegerTy(); }
};

struct Request {
  CallBase *Call;
  Mode Direction;
  Half Part;
  Function *Target;
  Signature Sig;
  SmallVector<RequestArgument> Args = {};
  SmallVector<Use *, 1> Seeds = {}; ///< None, one for all directions, or one for each.
  Use *Tape = nullptr;              ///< What the first half returned, if this is the second.
  unsigned Width = 1;
  Function *Join = nullptr; ///< Combines labels, which then stand in for tangents.
  bool ReturnsPrimal = false, ConstantResult = false;

  /// Whether the target's result has a shadow.
  bool hasActiveResult() const;
  /// The types of what the request returns, in order.
  SmallVector<Type *> resultFields() const;
};

/// What the later stages need to know of one parameter of an entry function.
struct EntryParameter {
  bool HasShadow = false;
  bool Unneeded = false;   ///< The caller won't read what is written there.
  Type *Private = nullptr; ///< The type of the private memory that it points to, if it does.
  Type *Pointee = nullptr; ///< What the source says that it points to an array of, if anything.
  const Value *Variable = nullptr;  ///< What the caller derives it from.
  bool Optional = false;            ///< It may be given as its own shadow.
  const Value *StandsFor = nullptr; ///< A device variable that it takes the place of.
  const Value *Given = nullptr;     ///< The operand of the request, if it is passed as it is.
};

struct Entry {
  Function *F;
  SmallVector<EntryParameter> Params;
  bool IsKernel = false;
  /// It is a kernel that has run before. What it takes atomic minima or maxima in has the winners.
  bool IsReplay = false;
  /// Its reverse sweep runs after it has returned, when the caller may have changed any memory.
  bool IsSplit = false;
};

/// An attribute of a marked kernel's entry function, and of its derivatives.
constexpr StringLiteral KernelEntry = "adpass.kernel-entry";

/// Whether all the threads of a launch give \p F the same arguments.
inline bool isEntryOfKernel(const Function &F) {
  return isKernel(F) || F.hasFnAttribute(KernelEntry);
}

bool hasRequests(const Module &M);

bool isRequest(const Instruction &I);

/// Inlines the wrappers through which requests get their markers and their functions: all through
/// \p M, or only into \p Caller.
void inlineWrappers(Module &M, Function *Caller = nullptr);

/// If \p Request is in what is left of such a wrapper, makes it stop the program, and says so.
bool retireInWrapper(CallBase &Request);

/// Gives \p Serve each function of \p M that has requests, after those that refer to it. One that
/// has no use left by then is erased instead, as when it was only the target of another request.
void forEachRequester(Module &M, function_ref<void(Function &)> Serve);

/// Reads a request's arguments and checks them against its target.
std::optional<Request> parseRequest(CallBase &Call, Diagnostics &Diags);

Entry createEntry(const Request &R);

/// Replaces the request with a call to \p Derivative, which takes the entry's parameters and then
/// their shadows. In split mode it is a forward sweep, and the tape remembers its \p Reverse.
void replaceRequest(const Request &R, Function &Derivative, Function *Reverse);

/// Replaces the second half of split mode, which runs whatever the first left on the tape.
void replaceSecondHalf(const Request &R);

/// Removes a request that has no derivative.
void discardRequest(CallBase &Call);

/// Whether \p M is being compiled with -flto, for a linker that sees the whole program at once.
bool isForLinkTime(const Module &M);

/// Keeps a request as it is, for the linker to serve once it has the code of other files.
void leaveForLinker(CallBase &Request);
bool isLeftForLinker(const CallBase &Request);

/// Gives the markers a definition, since a program need not.
void defineMarkers(Module &M);

} // namespace adpass
