"""The groups of constructs that only some host programs have."""

from enum import Enum
from random import Random

SHARE = 1 / 3  # of the seeds, for each feature


class Feature(Enum):
    UNIONS = "unions"
    GLOBALS = "globals"
    INDIRECT_CALLS = "indirect-calls"
    MIXED_POINTERS = "mixed-pointers"


Features = frozenset[Feature]


def choose_features(seed: int) -> Features:
    """Drawn apart from the program, so that rejected programs don't make a feature rarer."""
    random = Random(f"features {seed}")
    return frozenset(feature for feature in Feature if random.random() < SHARE)
