// Which memory the threads of an OpenMP team may share.
#pragma once

#include "analyse/PointsTo.h"

namespace adpass {

class Sharing {
public:
  Sharing(const Program &P, const PointsTo &Pointers);

  bool hasTeams() const { return !InTeams.empty(); }
  bool isInTeam(Function &F) const { return InTeams.contains(&F); }
  /// Whether other threads may touch what \p Pointer leads to, while \p F runs.
  bool isShared(Function &F, const Value &Pointer) const;

private:
  const PointsTo &Pointers;
  const SetVector<Function *> InTeams;
  SetVector<const Object *> Shared;
};

} // namespace adpass
