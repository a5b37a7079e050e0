"""Runs the selected programs, one at a time so that each has the GPU to itself."""

import ctypes
from argparse import Namespace
from collections.abc import Iterator

from ..folder import Folder
from ..section import Section
from . import determinism, kernels
from .building import PLAIN_BUILD
from .catalogue import DETERMINISM, EXTRAS, WORKLOADS


def device_name() -> str:
    """Asks the driver, which numbers the devices as it will for the programs."""
    no_gpu = OSError("there is no GPU; give --emulate or --build-only")
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise no_gpu from None
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    if (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
    ):
        raise no_gpu
    return name.value.decode()


def run_extra(name: str, folder: Folder, seconds: int) -> Section:
    finished = folder.run(PLAIN_BUILD, name, [], seconds)
    text = f"```text\n{finished.output}```" if finished.output else finished.problem
    return Section(name.capitalize(), text, finished.output.splitlines(), not finished.problem)


def run(folder: Folder, options: Namespace) -> Iterator[Section]:
    if workloads := [name for name in options.names if name in WORKLOADS]:
        yield kernels.run(workloads, folder, options)
    if DETERMINISM in options.names:
        yield determinism.run(folder, options.timeout)
    for name in options.names:
        if name in EXTRAS:
            yield run_extra(name, folder, options.timeout)
