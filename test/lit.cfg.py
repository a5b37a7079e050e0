# The suite's features and substitutions. docs/testing.md describes them.
# ruff: noqa: F821 (lit defines `config` and `lit_config`)

import os
import shlex
import shutil
import site
import subprocess
import sys
from pathlib import Path

from lit.TestingConfig import SubstituteCaptures

tests = Path(config.test_source_root)
tools = tests.parent / "tools"
site.addsitedir(str(tests / "Support"))
from adpass_format import ADPassTest  # noqa: E402

pack = lit_config.params.get("pack")
arch = lit_config.params.get("arch", "sm_90")

config.name = "ADPass"
config.suffixes = [".c", ".cpp", ".cu", ".ll", ".test"]
config.excludes = ["Inputs", "Support"]
config.test_format = ADPassTest(packing=bool(pack))
# FileCheck, not and the other LLVM tools are found by their plain names.
config.environment["PATH"] = config.llvm_tools + os.pathsep + config.environment["PATH"]
# Tests run side by side, with more threads and ranks than there are cores, and perhaps as root.
config.environment |= {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_NUM_THREADS": "1",
}


def ask(function: str) -> str:
    """Runs a function of common.sh, so that lit and the scripts agree about the machine."""
    script = f"source {shlex.quote(str(tools / 'support/common.sh'))}; {function}"
    return subprocess.check_output(["bash", "-c", script], text=True).strip()


def able_to_load_plugin(tool: str) -> str:
    """Wraps a tool so that it preloads ASan, if the plugin needs that. Test programs don't."""
    if not config.sanitizer_runtime:
        return tool
    # libLLVM is not instrumented, so the poisoning that its inline allocators and the standard
    # containers do from inside the plugin would never be undone. clang leaks on purpose.
    options = "allow_user_poisoning=0:detect_container_overflow=0:detect_leaks=0:abort_on_error=1"
    variables = [
        f"LD_PRELOAD={config.sanitizer_runtime}",
        f"ASAN_OPTIONS={options}",
        "UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1",
    ]
    wrapper = Path(config.test_exec_root, "sanitized", Path(tool).name)
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_text(f'#!/bin/sh\nexec env {shlex.join([*variables, tool])} "$@"\n')
    wrapper.chmod(0o755)
    return str(wrapper)


def succeeds(*command: str) -> bool:
    found = shutil.which(command[0])
    return bool(found) and subprocess.run(command, capture_output=True).returncode == 0


def flags_of(package: str) -> list[str]:
    """What pkg-config says of a library, or nothing if it isn't there."""
    if not succeeds("pkg-config", "--exists", package):
        return []
    return subprocess.check_output(["pkg-config", "--cflags", "--libs", package], text=True).split()


# The build for an older LLVM serves host code only.
latest = config.llvm_major >= 22
cuda = ask("cuda_path") if latest else ""
gpu = ask("gpu_arch") if cuda else ""
eigen = Path("/usr/include/eigen3")
blas, openmpi, mpich = map(flags_of, ["openblas", "ompi-c", "mpich"])
features = {
    "blas": blas and flags_of("lapacke"),
    "boost": Path("/usr/include/boost/numeric/odeint.hpp").exists(),
    "cuda": cuda,
    "eigen": eigen.is_dir(),
    "gdb": shutil.which("gdb"),
    "gpu": gpu or pack,
    "ipopt": succeeds("pkg-config", "--exists", "ipopt"),
    "llvm19": not latest,
    "libcxx": Path(config.llvm_tools, "../include/c++/v1/vector").exists(),
    "mpich": mpich and shutil.which("mpirun.mpich"),
    "openmp": any(Path(config.llvm_tools, "../lib/clang").glob("*/include/omp.h")),
    "openmpi": openmpi and shutil.which("mpirun.openmpi"),
    # The import takes seconds, so it is tried only where it could be of use.
    "torch": gpu and succeeds("python3", "-c", "import torch; assert torch.cuda.is_available()"),
}
config.available_features.update(name for name, found in features.items() if found)

clang = able_to_load_plugin(config.clang)
emu = able_to_load_plugin(config.emu)
opt = able_to_load_plugin(os.path.join(config.llvm_tools, "opt"))

inputs = f"-I{tests / 'Inputs'}"
plugin = [f"-fpass-plugin={config.plugin}", *shlex.split(lit_config.params.get("flags", ""))]
if not latest:
    # This loads the plugin before clang reads -mllvm.
    early = f"-fplugin={config.plugin}"
    plugin += ["--start-no-unused-arguments", early, "--end-no-unused-arguments"]
headers = f"-I{tests.parent / 'runtime/include'}"
cxx = ["--driver-mode=g++", "-std=c++20", inputs, headers]
libraries = [f"-L{cuda}/lib64", f"-L{cuda}/lib64/stubs"]
cudart = [*libraries, "-lcudart"]
# For plain C++ that uses CUDA's driver, and not its runtime.
cuda_headers = f"-isystem{cuda}/include"
driver_flags = [*cxx, *plugin, cuda_headers, *libraries, "-lcuda"]


def cuda_flags(target: str) -> list[str]:
    return [*cxx, f"--cuda-path={cuda}", f"--cuda-gpu-arch={target}", "-Wno-unknown-cuda-version"]


def check_command(driver_only: bool = False) -> str:
    words = [sys.executable, str(tests / "Support/check.py")]
    words += ["--c", shlex.join([clang, inputs, *plugin])]
    if lit_config.params.get("levels") == "all":
        words.append("--all-levels")
    with_driver = [clang if pack or gpu else emu, *driver_flags]
    words += ["--cxx", shlex.join(with_driver if driver_only else [clang, *cxx, *plugin])]
    if pack:
        words += ["--cuda", shlex.join([clang, *cuda_flags(arch), *cudart, *plugin])]
        return shlex.join([*words, "--compile-only", "--folder", pack])
    if gpu:
        rpath = f"-Wl,-rpath,{cuda}/lib64"
        words += ["--cuda", shlex.join([clang, *cuda_flags(gpu), *cudart, rpath, *plugin])]
    elif cuda:
        words += ["--emulated", "--cuda", shlex.join([emu, *cuda_flags(arch), *cudart, *plugin])]
    return shlex.join(words) + " --folder %t.programs"


one_side = [clang, *cuda_flags(arch), *plugin, "-S", "-o", "-"]
device = [*one_side, "--cuda-device-only"]
fuzz = [sys.executable, str(tools / "fuzz/run"), "--plugin", config.plugin, "--clang", clang]
if cuda:
    fuzz += ["--emu", emu, "--cuda-path", cuda]

bench = [sys.executable, str(tools / "bench/run"), "--plugin", config.plugin, "--emu", emu]

commands = {
    "bench": [*bench, "--cuda-path", cuda],
    "blas": blas,
    "cccl": [f"-isystem{cuda}/include/cccl"],
    "clang": [clang, inputs, *plugin],
    "clang_cuda": [clang, *cuda_flags(gpu or arch), *cudart, f"-Wl,-rpath,{cuda}/lib64", *plugin],
    "clang_plain": [config.clang, inputs],
    "clangxx": [clang, *cxx, *plugin],
    "cuda_headers": [cuda_headers],
    "device_ir": [*device, "-emit-llvm"],
    "eigen": [f"-isystem{eigen}"],
    "emu": [emu, *cuda_flags(arch), *cudart],
    "emu_driver": [emu, *driver_flags],
    "fuzz": fuzz,
    "host_ir": [*one_side, "--cuda-host-only", "-emit-llvm"],
    "lli": [os.path.join(config.llvm_tools, "lli")],
    "mpich": mpich,
    "on_mpich": ["timeout", "300", "mpirun.mpich", "-n"],
    "on_openmpi": ["timeout", "300", "mpirun.openmpi", "-n"],
    "openmpi": openmpi,
    "opt": [opt, f"-load-pass-plugin={config.plugin}"],
    "plugin": [config.plugin],
    "ptx": device,
    "ptxas": [f"{cuda}/bin/ptxas", f"-arch={arch}"],
}

# These are regular expressions, applied in order, so each may use those below it.
macros = [
    (
        r"%refuse\b(.*)",
        r"%each_level not %clang %level -g -fno-caret-diagnostics -S -o /dev/null\1 2>&1"
        r" | FileCheck %s --implicit-check-not='Stack dump'",
    ),
    (
        r"%each_level\b(.*)",
        r"for level in -O0 -O1 -O2 -O3; do {\1; } ||"
        r' { echo "FAILED at $level" >&2; exit 1; }; done',
    ),
    (r"%level\b", "$level"),
    (
        r"%each_team ([^ ;]+)",
        " && ".join(rf"OMP_NUM_THREADS={n} timeout 300 \1" for n in (1, 2, 8)),
    ),
    # Packed programs don't run here, so there is no output to pipe anywhere.
    (r"%check\b([^|]*).*" if pack else r"%check\b(.*)", check_command() + r"\1"),
    (r"%check_driver\b(.*)", check_command(driver_only=True) + r"\1"),
]
config.substitutions += [(pattern, SubstituteCaptures(text)) for pattern, text in macros]
config.substitutions += [(rf"%{name}\b", shlex.join(words)) for name, words in commands.items()]
