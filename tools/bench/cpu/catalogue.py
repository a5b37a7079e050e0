"""The programs, and the names that select them."""

CORE = ["gmm", "lstm", "ba", "heat", "lse", "llsq", "matmul", "kmeans", "jacobian"]
"""These have a mean of their own, which stays comparable as workloads are added."""

EIGEN = "eigen"
WORKLOADS = [*CORE, "recursion", EIGEN, "calls"]

SCALING, BUDGET = "scaling", "budget"
EXTRAS = [SCALING, BUDGET]
BUDGETED = "heat"

DEFAULT_NAMES = WORKLOADS
NAMES = [*DEFAULT_NAMES, *EXTRAS]


def compared(names: list[str]) -> list[str]:
    return [name for name in names if name in WORKLOADS]


def scaled(names: list[str]) -> list[str]:
    """Workloads that are named beside the section narrow it."""
    return (compared(names) or WORKLOADS) if SCALING in names else []
