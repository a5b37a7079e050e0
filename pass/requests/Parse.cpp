// Pairs a request's operands with the parameters of its target.

#include "requests/Names.h"

#include "rules/CudaLibrary.h"
#include "llvm/ADT/StringExtras.h"

namespace adpass {

/// Each direction has its own code for every shadow access.
static constexpr unsigned MaxWidth = 256;

static std::string describe(Type *Ty) {
  if (Ty->isFloatingPointTy())
    return "a floating-point number";
  if (Ty->isIntegerTy())
    return "an integer";
  return Ty->isPointerTy() ? "a pointer" : "a struct or vector by value";
}

bool Request::hasActiveResult() const {
  return Sig.Result && !ConstantResult &&
         (Direction == Mode::Forward || Sig.Result->isFloatingPointTy());
}

SmallVector<Type *> Request::resultFields() const {
  SmallVector<Type *> Fields;
  if (Part == Half::First)
    Fields.push_back(PointerType::getUnqual(Call->getContext()));
  if (ReturnsPrimal && Sig.Result)
    Fields.push_back(inMemory(Sig.Result));
  if (Part == Half::First)
    return Fields;
  if (Direction == Mode::Forward && hasActiveResult())
    Fields.append(Width, inMemory(Sig.Result));
  for (auto [Arg, P] : zip(Args, Sig.Params))
    if (Arg.Kind == Marker::Out)
      Fields.append(Width, P.Ty);
  return Fields;
}

namespace {
class Parser {
public:
  Parser(Request &R, Diagnostics &Diags)
      : R(R), Diags(Diags), Call(*R.Call), DL(Call.getDataLayout()),
        Next(Call.hasStructRetAttr() + 1) {}

  bool parse();

private:
  bool fail(const Twine &Message) {
    Diags.error(Message);
    return false;
  }
  bool atEnd() const { return Next == Call.arg_size(); }
  Value *peek() const { return Call.getArgOperand(Next); }

  bool readOptions();
  std::optional<Marker> readMarkers();
  bool readValue(const Parameter &P, const Twine &What, Passed &Out);
  bool checkShadow(const Use &Primal, const Use &Shadow, const Twine &What);
  bool readArgument(Parameter &P, const Twine &What);
  bool checkResult();

  Request &R;
  Diagnostics &Diags;
  CallBase &Call;
  const DataLayout &DL;
  unsigned Next, NumMarked = 0, NumSkipped = 0;
};
} // namespace

/// Reads the markers that have a value and apply to the whole request, wherever they stand.
bool Parser::readOptions() {
  for (unsigned At = Next; At < Call.arg_size(); ++At) {
    const std::optional<Marker> M = markerOf(Call.getArgOperand(At));
    Value *Given = At + 1 < Call.arg_size() ? Call.getArgOperand(At + 1) : &Call;
    if (M == Marker::Refused)
      return fail(refusalOf(*markerVariable(Call.getArgOperand(At))));
    if (M == Marker::Width) {
      const auto *Width = dyn_cast<ConstantInt>(origin(Given));
      if (!Width || Width->isZero() || Width->getValue().ugt(MaxWidth))
        return fail("ad_width must be followed by a constant from 1 to " + Twine(MaxWidth));
      R.Width = Width->getZExtValue();
    } else if (M == Marker::Join) {
      Type *Label = Type::getInt32Ty(Call.getContext());
      R.Join = knownFunction(Given);
      if (!R.Join || R.Join->getFunctionType() != FunctionType::get(Label, {Label, Label}, false))
        return fail("ad_join must be followed by the name of a function that takes two unsigned "
                    "labels and returns one");
    }
  }
  return !R.Join ||
         (R.Direction == Mode::Forward && R.Width == 1 && !isDevice(*Call.getModule())) ||
         fail("ad_join is for forward mode, on the host, without ad_width");
}

/// Reads markers up to and including one that applies to an argument.
std::optional<Marker> Parser::readMarkers() {
  while (!atEnd()) {
    const std::optional<Marker> M = markerOf(peek());
    if (!M)
      break;
    Next += M == Marker::Width || M == Marker::Join ? 2 : 1;
    if (M == Marker::PrimalReturn || M == Marker::NoPrimalReturn)
      R.ReturnsPrimal = M == Marker::PrimalReturn;
    R.ConstantResult |= M == Marker::ConstReturn;
    if (M >= Marker::PrimalReturn)
      continue;
    ++NumMarked;
    // A marker with nothing after it belongs to an empty struct.
    if (NumSkipped == R.Sig.NumEmpty || (!atEnd() && !markerOf(peek())))
      return M;
    ++NumSkipped;
  }
  return std::nullopt;
}

/// Whether an operand can stand for a scalar of type \p Ty, allowing for C's promotions and NULL.
static bool converts(const Value &V, Type *Ty) {
  if (Ty->isFloatingPointTy())
    return V.getType()->isFloatingPointTy();
  if (const auto *C = dyn_cast<ConstantInt>(&V); C && C->isZero() && Ty->isPointerTy())
    return true;
  return V.getType()->getTypeID() == Ty->getTypeID();
}

bool Parser::readValue(const Parameter &P, const Twine &What, Passed &Out) {
  if (atEnd() || markerOf(peek()))
    return fail(What + " is missing from the request");
  Out.ByVal = Call.isByValArgument(Next);
  Type *Given = Out.ByVal ? Call.getParamByValType(Next) : peek()->getType();
  const bool Scalar = P.isDirect() || P.Ty->isFloatingPointTy();
  bool Fits = Out.ByVal ? !Scalar && sizeOf(Given, DL) == sizeOf(P.Ty, DL) : !P.Pieces.empty();
  if (Out.ByVal)
    Out.Operands.push_back(&Call.getArgOperandUse(Next++));
  for (const Leaf &Piece : Out.ByVal ? ArrayRef<Leaf>() : P.Pieces) {
    Fits = Fits && !atEnd() && !markerOf(peek()) && !Call.isByValArgument(Next) &&
           (Scalar ? converts(*peek(), Piece.Ty) : peek()->getType() == Piece.Ty);
    if (Fits)
      Out.Operands.push_back(&Call.getArgOperandUse(Next++));
  }
  return Fits ||
         fail(What + " has the wrong type: it should be " + describe(P.Ty) +
              (describe(Given) == describe(P.Ty) ? " of the parameter's type"
                                                 : ", not " + describe(Given)) +
              (P.Ty->isPointerTy() ? "; each pointer needs a shadow after it, or ad_const before it"
                                   : ""));
}

/// Whether \p Operand is the address of a copy that is made for the request, as that of a vector
/// is.
static bool isTemporaryCopy(const Use &Operand) {
  Function &Intrinsic = *calleeOf(*cast<CallBase>(Operand.getUser()));
  size_t Number = Intrinsic.hasStructRetAttr();
  for (const Parameter &P : signatureOf(Intrinsic).Params) {
    if (Number == Operand.getOperandNo())
      return P.Indirect && isa<AllocaInst>(Operand);
    Number += std::max<size_t>(P.Pieces.size(), 1);
  }
  return false;
}

/// The type of the numbers in the variable at \p Address, if that is one of them or an array.
static Type *numbersAt(const Value *Address) {
  const auto *Local = dyn_cast<AllocaInst>(Address->stripInBoundsOffsets());
  Type *Ty = Local ? Local->getAllocatedType() : nullptr;
  while (Ty && Ty->isArrayTy())
    Ty = Ty->getArrayElementType();
  return Ty && Ty->isFloatingPointTy() ? Ty : nullptr;
}

bool Parser::checkShadow(const Use &Primal, const Use &Shadow, const Twine &What) {
  if (R.Direction == Mode::Reverse && isTemporaryCopy(Shadow))
    return fail(
        What +
        " is copied by the request, and so can't receive a gradient; pass the addresses of both");
  Type *Numbers = numbersAt(Primal), *Derivatives = numbersAt(Shadow);
  return !Numbers || !Derivatives || Numbers == Derivatives ||
         fail(What + " must hold the same type of number as that argument");
}

bool Parser::readArgument(Parameter &P, const Twine &What) {
  const bool Floats = holds(P.Ty, &Type::isFloatingPointTy);
  const bool Pointers = holds(P.Ty, &Type::isPointerTy);
  const bool Reverse = R.Direction == Mode::Reverse;
  const Marker Default = Pointers  ? Marker::Dup
                         : !Floats ? Marker::Const
                         : Reverse ? Marker::Out
                                   : Marker::Dup;
  RequestArgument &Arg = R.Args.emplace_back();
  Arg.Kind = readMarkers().value_or(Default);
  if (Arg.Kind == Marker::Strided || Arg.Kind == Marker::StridedNoNeed) {
    if (!P.Ty->isPointerTy() || atEnd() || !peek()->getType()->isIntegerTy())
      return fail(What + " is marked ad_dupv, which must be followed by a stride in bytes, a "
                         "pointer and its first shadow");
    Arg.Stride = &Call.getArgOperandUse(Next++);
    Arg.Kind = Arg.Kind == Marker::Strided ? Marker::Dup : Marker::DupNoNeed;
  }
  if (!readValue(P, What, Arg.Primal))
    return false;
  if (Arg.Kind == Marker::Const)
    return true;
  if (Arg.Kind == Marker::Out) {
    if (!Reverse)
      return fail(What + " is marked ad_out, which forward mode doesn't have; use ad_dup");
    return (Floats && !Pointers) ||
           fail(What + " is marked ad_out, but its type is not made of floating-point numbers; " +
                "use " + (Pointers ? "ad_dup and a shadow" : "ad_const"));
  }
  // An integer with a shadow is a CUdeviceptr, where there are any. The entry takes a pointer.
  if (P.Ty->isIntegerTy(64) && usesDriverMemory(*Call.getModule()))
    P.Ty = PointerType::getUnqual(Call.getContext());
  else if (isa<PtrToIntOperator>(*Arg.Primal.Operands[0]))
    return fail(What + " is an address passed as an integer, which can't have a shadow; make the "
                       "parameter a pointer");
  if (Reverse && P.Indirect)
    return fail(What + " is copied by the request, so its shadow can't receive a gradient; take it "
                       "by reference, and pass the addresses");
  if (Reverse && Floats && !Pointers)
    return fail(What + " is passed by value, so its shadow can't receive a gradient; use ad_out");
  Arg.Shadows.resize(Arg.Stride ? 1 : R.Width);
  return all_of(seq(Arg.Shadows.size()), [&](size_t I) {
    const std::string Which = Arg.Shadows.size() > 1 ? "shadow " + utostr(I + 1) : "the shadow";
    return readValue(P, Which + " of " + What, Arg.Shadows[I]) &&
           (!P.Ty->isPointerTy() ||
            checkShadow(*Arg.Primal.Operands[0], *Arg.Shadows[I].Operands[0],
                        Which + " of " + What));
  });
}

bool Parser::checkResult() {
  if (R.Direction == Mode::Reverse && R.Sig.Result && !R.hasActiveResult() && !R.ConstantResult &&
      holds(R.Sig.Result, &Type::isFloatingPointTy))
    return fail(quote(*R.Target) + " returns a struct or vector, which reverse mode can't seed; " +
                "return it through a pointer, and put the seed in that pointer's shadow");
  Type *Want = resultType(Call);
  const SmallVector<Type *> Fields = R.resultFields();
  if (R.Part == Half::First && (!Want || !holds(Want, &Type::isPointerTy)))
    return fail("the request must return its tape: a pointer, or a struct of one and the value");
  if (!Want || (Fields.empty() && Want->isSingleValueType()))
    return true;
  if (auto *Struct = dyn_cast<StructType>(Want);
      Struct && Struct->hasName() && Struct->getName().starts_with("class.std::tuple"))
    return fail("a std::tuple doesn't keep its members in order; return a struct or a std::array");
  Type *Have = StructType::get(Call.getContext(), Fields);
  const auto Parts = leaves(Have, DL);
  if (sameShape(Have, inMemory(Want), DL) ||
      (!Parts.empty() && !Want->isVectorTy() &&
       (converts(*PoisonValue::get(Parts[0].Ty), Want) ||
        (Parts[0].Ty->isIntegerTy() && Want->isFloatingPointTy()))))
    return true;
  return fail("the request's return type doesn't match what it returns, which is " +
              (Fields.empty() ? "nothing"
               : Fields.size() == 1
                   ? describe(Fields[0])
                   : "a struct of " + std::to_string(Fields.size()) + " members, in order"));
}

bool Parser::parse() {
  const std::string Name = quote(*R.Target);
  if (!readOptions())
    return false;
  for (auto [I, P] : enumerate(R.Sig.Params))
    if (!readArgument(P, "argument " + Twine(I + 1) + " of " + Name))
      return false;
  bool Extra = readMarkers().has_value();
  while (!Extra && !atEnd() && R.Direction == Mode::Reverse && R.Part != Half::First &&
         R.hasActiveResult() && R.Seeds.size() < R.Width &&
         peek()->getType()->isFloatingPointTy()) {
    R.Seeds.push_back(&Call.getArgOperandUse(Next++));
    Extra = readMarkers().has_value();
  }
  if (R.Part == Half::Second) {
    if (Extra || atEnd() || !peek()->getType()->isPointerTy() || Call.isByValArgument(Next))
      return fail("the last argument must be the tape that the first half returned, after the "
                  "same markers, arguments and shadows");
    R.Tape = &Call.getArgOperandUse(Next++);
  }
  if (R.Seeds.size() > 1 && R.Seeds.size() < R.Width)
    return fail("the request needs one seed for all " + Twine(R.Width) +
                " directions, or one for each");
  if (Extra || !atEnd())
    return fail("the request has too many arguments: " + Name + " takes " +
                Twine(R.Sig.Params.size()));
  if (NumMarked && NumSkipped < R.Sig.NumEmpty)
    return fail(Name +
                " takes an empty struct, which isn't passed, so it is unclear which argument "
                "a marker is for; mark every argument");
  return checkResult();
}

std::optional<Request> parseRequest(CallBase &Call, Diagnostics &Diags) {
  auto Refuse = [&](const Twine &Message) {
    Diags.error(Message);
    return std::nullopt;
  };
  const auto Asked = modeOf(*calleeOf(Call));
  if (!Asked)
    return Refuse(refusalOf(*calleeOf(Call)));
  // The mangling of `Args &&...`, `Args &...` and `const Args &...`.
  if (const StringRef Name = calleeOf(Call)->getName();
      Name.contains("DpOT") || Name.contains("DpRT") || Name.contains("DpRKT"))
    return Refuse("the intrinsic takes its arguments by reference; declare it with 'Args...'");
  const unsigned First = Call.hasStructRetAttr();
  Function *Target = First < Call.arg_size() ? knownFunction(Call.getArgOperand(First)) : nullptr;
  if (!Target)
    return Refuse("the function to differentiate is not known at compile time; name it directly, "
                  "or through a constant pointer");
  if (Target->isVarArg())
    return Refuse(quote(*Target) + " is variadic or has no prototype; differentiate a function "
                                   "with fixed parameters");
  Request R{&Call, Asked->first, Asked->second, Target, signatureOf(*Target)};
  R.ReturnsPrimal = R.Part == Half::First;
  if (R.Sig.Ambiguous)
    return Refuse(quote(*Target) + " takes a struct by value, and was optimised before the plugin "
                                   "saw it; pass the struct by pointer, or use -fpass-plugin");
  if (!Parser(R, Diags).parse())
    return std::nullopt;
  return R;
}

} // namespace adpass
