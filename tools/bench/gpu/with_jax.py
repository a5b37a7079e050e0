"""Usage: with_jax.py PLATFORM PROGRAM...

Times each workload in JAX, on the inputs that its program dumps, and compares the results with
those of its hand-written kernel. JAX returns fresh arrays: it neither adds to a shadow nor clears
one. Its times are the host's, so they include the dispatch.
"""

import math
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax  # type: ignore[import-not-found]
import numpy as np  # type: ignore[import-not-found]

jnp, lax = jax.numpy, jax.lax
Array = Any
Derivative = tuple[Callable[..., Any], list[Array]]
"""A function and its arguments. Large arrays must be arguments, or XLA would fold them in."""


class Dump:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str, dtype: str = "float32") -> Array:
        return np.fromfile(self.folder / name, dtype)

    def input(self, number: int, dtype: str = "float32") -> Array:
        return self.read(f"input{number}", dtype)

    def seed(self) -> Array:
        return self.read("seed")


def reverse(
    function: Callable[..., Array], seed: Array, active: list[Array], *constants: Array
) -> Derivative:
    def pull_back(seed: Array, active: list[Array], constants: list[Array]) -> Any:
        return jax.vjp(lambda *values: function(*values, *constants), *active)[1](seed)

    return pull_back, [seed, active, list(constants)]


def scale(dump: Dump) -> Derivative:
    return reverse(lambda x, a: a * x, dump.seed(), [dump.input(0), dump.input(1)[0]])


def credit(dump: Dump) -> Derivative:
    counts = np.diff(dump.input(0, "int32"))
    count = len(counts)

    def losses(p: Array, rows: Array, columns: Array) -> Array:
        sums = jax.ops.segment_sum(p[columns], rows, count, indices_are_sorted=True)
        return -jnp.log(jnp.maximum(jnp.where(jnp.arange(count) % 3 != 0, sums, 1 - sums), 1e-6))

    rows = np.repeat(np.arange(count, dtype="int32"), counts)
    return reverse(losses, dump.seed(), [dump.input(2)], rows, dump.input(1, "int32"))


def stencil(dump: Dump) -> Derivative:
    def diffuse(u: Array, rate: Array) -> Array:
        on, low, high = slice(1, -1), slice(None, -2), slice(2, None)
        around = sum(u[on, on, by] + u[on, by, on] + u[by, on, on] for by in (low, high))
        centre = u[on, on, on]
        return jnp.pad(centre + rate * centre * centre * (around - 6 * centre), 1)

    u = dump.input(0)
    shape = (round(u.size ** (1 / 3)),) * 3
    return reverse(diffuse, dump.seed().reshape(shape), [u.reshape(shape), dump.input(1)[0]])


def ode(dump: Dump) -> Derivative:
    steps = int(dump.input(2, "int32")[0])
    dt = 5 / steps

    def swing(start: Array, parameters: Array) -> Array:
        # With one of each for each pendulum, their gradients are summed once and not at each step.
        gravity, drag = (jnp.full_like(start, each) for each in parameters)

        def advance(state: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], None]:
            angle, speed = state
            speed -= dt * (gravity * jnp.sin(angle) + drag * speed)
            return (angle + dt * speed, speed), None

        step = jax.checkpoint(advance, prevent_cse=False)
        return lax.scan(step, (start, jnp.zeros_like(start)), length=steps, unroll=10)[0][0]

    return reverse(swing, dump.seed(), [dump.input(0), dump.input(1)])


def nbody(dump: Dump) -> Derivative:
    def potential(bodies: Array) -> Array:
        squares = sum((bodies[:, None, k] - bodies[None, :, k]) ** 2 for k in range(3))
        return jnp.sum(bodies[:, 3] * lax.rsqrt(squares + 0.01), axis=1)

    return reverse(potential, dump.seed(), [dump.input(0).reshape(-1, 4)])


def norm(dump: Dump) -> Derivative:
    def normalise(x: Array, gain: Array) -> Array:
        return x * lax.rsqrt(jnp.mean(x * x, axis=1, keepdims=True) + 1e-5) * gain

    gain = dump.input(1)
    shape = (-1, gain.size)
    return reverse(normalise, dump.seed().reshape(shape), [dump.input(0).reshape(shape), gain])


def hvp(dump: Dump) -> Derivative:
    def rosenbrock(x: Array) -> Array:
        return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    def product(x: Array, v: Array) -> Any:
        return jax.jvp(jax.grad(rosenbrock), (x,), (v,))

    return product, [dump.input(0).reshape(16, -1), dump.seed().reshape(16, -1)]


def lattice(dump: Dump) -> Derivative:
    moves = [(q // 3 - 1, q % 3 - 1) for q in range(9)]
    north, east = np.array(moves, "float32").T[:, :, None, None]
    weight = ((4 - 3 * abs(east)) * (4 - 3 * abs(north))) / 36

    def collide_and_stream(f: Array, rate: Array) -> Array:
        density = f.sum(0)
        u, v = (east * f).sum(0) / density, (north * f).sum(0) / density
        along = east * u + north * v
        share = weight * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v))
        after = f + rate * (density * share - f)
        return jnp.stack([jnp.roll(after[q], move, (0, 1)) for q, move in enumerate(moves)])

    f, rate = dump.input(0), dump.input(1)[0]
    shape = (9, math.isqrt(f.size // 9), -1)
    return reverse(collide_and_stream, dump.seed().reshape(shape), [f.reshape(shape), rate])


def lookup(dump: Dump) -> Derivative:
    def look_up(table: Array, energies: Array, grid: Array) -> Array:
        above = jnp.searchsorted(grid, energies, side="right", method="scan_unrolled")
        row = jnp.clip(above - 1, 0, grid.size - 2)
        fraction = ((energies - grid[row]) / (grid[row + 1] - grid[row]))[:, None]
        return (1 - fraction) * table[row] + fraction * table[row + 1]

    energies, grid = dump.input(0), dump.input(1)
    seed = np.ascontiguousarray(dump.seed().reshape(-1, energies.size).T)
    # The gradient does not depend on the table's values.
    return reverse(look_up, seed, [np.ones((grid.size, seed.shape[1]), "float32")], energies, grid)


def matmul(dump: Dump) -> Derivative:
    def multiply(a: Array, b: Array) -> Array:
        # The default would round the factors to 10 bits, for the tensor cores.
        return jnp.matmul(a, b, precision="highest")

    seed = dump.seed()
    shape = (math.isqrt(seed.size), -1)
    return reverse(multiply, seed.reshape(shape), [dump.input(k).reshape(shape) for k in (0, 1)])


WORKLOADS = {
    **{f.__name__: f for f in (scale, credit, stencil, ode, nbody, norm, hvp)},
    **{f.__name__: f for f in (lattice, lookup, matmul)},
    "ode-5000": ode,
}


def median_ms(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 15 and sum(times) < 1500:
        start = time.perf_counter()
        jax.block_until_ready(call())
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def relative_error(got: Array, want: Array) -> float:
    return float(np.linalg.norm(np.ravel(got) - want) / np.linalg.norm(want))


def measure(program: Path, dump: Dump) -> None:
    subprocess.run([program, "dump", dump.folder], check=True, stdout=subprocess.DEVNULL)
    function, arguments = WORKLOADS[program.name](dump)
    compiled, arguments = jax.jit(function), jax.device_put(arguments)
    results = jax.device_get(compiled(*arguments))
    errors = [relative_error(got, dump.read(f"result{k}")) for k, got in enumerate(results)]
    print(f"{program.name}.error {np.max(errors)}")
    print(f"{program.name}.ms {median_ms(lambda: compiled(*arguments))}", flush=True)


def main() -> None:
    platform, *programs = sys.argv[1:]
    jax.config.update("jax_platforms", platform)
    for program in programs:
        with tempfile.TemporaryDirectory(prefix="adpass-bench-") as folder:
            try:
                measure(Path(program), Dump(Path(folder)))
            except Exception:  # One workload's failure should not cost the others' results.
                traceback.print_exc(limit=-1)


if __name__ == "__main__":
    main()
