#include "prepare/CudaCalls.h"

namespace adpass {

void normaliseCudaCalls(Function &) {}

} // namespace adpass
