"""A case is a program with its trials and its extra request. A seed always gives the same one."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from .generator.features import Features
from .generator.kernels import make_kernel
from .generator.programs import make_program
from .language.extra import Extra, choose_extra
from .language.syntax import Assign, Program, called_functions, walk
from .oracle.dual import Unfair
from .oracle.layers import Layer, expect_curvatures, expect_layers
from .oracle.matrix import Expected
from .oracle.trial import Trial, run_trial

# More inputs reach more branches, and cost no compile time. A launch has its threads for that.
HOST_TRIALS = 3
LEAST_COVERAGE = 0.85


@dataclass(frozen=True)
class Case:
    seed: int
    program: Program
    trials: tuple[Trial, ...]
    extra: Extra | None

    @cached_property
    def layers(self) -> list[list[Layer]]:
        """For each trial, the shadows of the extra request."""
        assert self.extra
        return [expect_layers(self.program, t.cells, t.point, self.extra) for t in self.trials]

    @cached_property
    def curvatures(self) -> list[list[Expected]]:
        return [expect_curvatures(self.program, trial.cells) for trial in self.trials]


def coverage(program: Program, trials: list[Trial]) -> float:
    """The share of the assignments that some trial executes."""
    nodes = walk(tuple(called_functions(program)))
    assignments = {id(node) for node in nodes if isinstance(node, Assign)}
    executed = {statement for trial in trials for statement in trial.executed}
    return len(assignments & executed) / len(assignments)


def fair_trials(program: Program, random: Random, count: int) -> list[Trial]:
    """Gives up, with none, on a program that is unfair at half of its inputs."""
    trials: list[Trial] = []
    unfair = 0
    while len(trials) < count:
        try:
            trials.append(run_trial(program, random.getrandbits(32)))
        except Unfair:
            unfair += 1
            if unfair > len(trials) + (count > 1):
                return []
    return trials


def make_case(seed: int, device: bool, cooperative: bool, features: Features, extra: str) -> Case:
    """The program and its inputs don't depend on `extra`."""
    random = Random(f"{'device' if device else 'host'} {seed}")
    while True:
        program = make_kernel(random) if cooperative else make_program(random, device, features)
        trials = fair_trials(program, random, 1 if device else HOST_TRIALS)
        if trials and coverage(program, trials) >= LEAST_COVERAGE:
            return Case(seed, program, tuple(trials), choose_extra(seed, extra))
