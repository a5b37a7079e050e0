// The rules that a program gives for its own functions, as marks on those functions.
#pragma once

#include "support/IR.h"

namespace adpass {

/// An attribute of a function, or metadata of a variable, out of which no derivative comes. Its
/// value is Always, or else Once if an outer request is to see through it.
constexpr StringLiteral Detached = "adpass.detached", Always = "always", Once = "once";
/// Attributes that give a function's name in the table of maths, its parameters as those of a
/// LibraryCall, and the operation that it stands for.
constexpr StringLiteral MathsName = "adpass.maths-name", LibraryParams = "adpass.library-params",
                        OperationName = "adpass.operation";
/// Attributes of a function that doesn't write where its arguments lead, though it may allocate,
/// and of one that must not be called under a request.
constexpr StringLiteral OnlyReads = "adpass.only-reads", Refused = "adpass.refused";
/// An allocator's size, and a deallocator's pointer, must be among this many parameters.
constexpr unsigned MaxLibraryParams = 16;

/// Whether \p I is in a detached function, or calls one.
bool isDetached(const Instruction &I);

/// Whether \p I is one of the operations that typed rules are made of.
bool isRuleOperation(const Instruction &I);

/// Metadata that names the functions of a rule.
constexpr StringLiteral ForwardRule = "adpass.forward-rule", ReverseRule = "adpass.reverse-rule",
                        Substitute = "adpass.substitute";

void setRule(Function &F, StringRef Kind, ArrayRef<Function *> Parts);
SmallVector<Function *, 2> ruleOf(const Function &F, StringRef Kind);
bool hasRule(const Function &F);

/// The writable variables that \p F and its callees name, and whether they store numbers there.
MapVector<GlobalVariable *, bool> variablesOf(Function &F);

/// A call to an adaptor: a function that calls one with a rule, or a part of that rule. Numbers
/// that the source passes by value have their derivatives in private memory, so such a call is a
/// step from memory to memory. Otherwise it counts as unknown code. See prepare/Adaptors.cpp.
struct CustomCall {
  /// What happens to the memory at an operand.
  enum Access : unsigned {
    Reads = 1,
    Writes = 2,
    Follows = 4,    ///< The same goes for what its pointers lead to.
    HasShadow = 8,  ///< The rule is given its shadow.
    ReadsLate = 16, ///< The reverse half of the rule reads it.
    IsPrivate = 32
  };
  /// An attribute of the call, and then metadata and an attribute of the adaptors.
  static constexpr StringLiteral Mark = "adpass.accesses", Halves = "adpass.halves",
                                 RuleOf = "adpass.rule-of";

  static std::optional<CustomCall> of(const Instruction &I);
  static void mark(CallBase &Call, ArrayRef<unsigned> Accesses);

  /// The pointers that have all of \p Wanted, each with its accesses.
  SmallVector<std::pair<Value *, unsigned>> pointers(unsigned Wanted = 0) const;
  /// The first takes the shadows too. In reverse mode the second takes the same, and its result.
  Function *half(unsigned Which) const { return ruleOf(*calleeOf(*Call), Halves)[Which]; }
  /// The quoted name of the function that has the rule.
  std::string name() const;

  CallBase *Call;
};

} // namespace adpass
