// Changes to a program that only its analysis can decide on. It is analysed again after each, until
// there are no more.
#pragma once

#include "analyse/Activity.h"

namespace adpass {

/// Removes the candidates that the pointer of an indirect call can't lead to. Returns whether there
/// were any.
bool removeCandidates(Program &P, const Activity &Active);

/// Decides for each fallback of an indirect call whether it stops the program. Returns whether
/// there were any.
bool decideFallbacks(Program &P, const Activity &Active);

/// Answers the questions that bodies ask about activity. Returns whether there were any.
bool answerQueries(Program &P, const Activity &Active);

/// Moves to memory each SSA value that holds floats and pointers, or floats of two sizes, in turn.
/// Only a copy between shadows can leave types to run time. Returns whether there were any.
bool demoteMixedValues(Program &P, const Activity &Active);

} // namespace adpass
