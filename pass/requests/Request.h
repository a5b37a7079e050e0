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
enum class Marker { Const, Dup, DupNoNeed, Out, PrimalReturn, Ignored, Unsupported };

/// A value as a request passes it: in one or more operands, or in memory that one points to.
struct Passed {
  SmallVector<Use *, 2> Operands;
  bool ByVal = false;
};

struct RequestArgument {
  Marker Kind;
  Passed Primal, Shadow;
};

struct Request {
  CallBase *Call;
  Mode Direction;
  Function *Target;
  Signature Sig;
  SmallVector<RequestArgument> Args = {};
  Use *Seed = nullptr;
  bool ReturnsPrimal = false;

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
  const Value *Variable = nullptr; ///< What the caller derives it from.
};

struct Entry {
  Function *F;
  SmallVector<EntryParameter> Params;
};

bool hasRequests(const Module &M);

/// Whether \p I is a request, or the call to a derivative that has replaced one.
bool isRequest(const Instruction &I);

/// Finds the requests of \p M, inlining the wrappers through which their markers and targets come.
SmallVector<CallBase *> findRequests(Module &M);

/// Reads a request's arguments and checks them against its target.
std::optional<Request> parseRequest(CallBase &Call, Diagnostics &Diags);

Entry createEntry(const Request &R);

/// Replaces the request with a call to \p Derivative, which takes the entry's parameters and then
/// their shadows.
void replaceRequest(const Request &R, Function &Derivative);

/// Removes a request that has no derivative.
void discardRequest(CallBase &Call);

/// Gives the markers a definition, since a program need not.
void defineMarkers(Module &M);

} // namespace adpass
