# shellcheck shell=bash
# What the scripts in tools/ share. Source it; it defines $root, $build and the functions below.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=${ADPASS_BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Given -h or --help, prints the script's opening comment and exits.
help_if_asked() {
  [[ ${1-} == -h || ${1-} == --help ]] || return 0
  sed -nE '1d; /^#/!q; s/^# ?//p' "$0"
  exit
}

has() { command -v "$1" >/dev/null; }

cores() { getconf _NPROCESSORS_ONLN; }

# Installs those of the given Debian packages that are missing. Where it can't, it carries on: the
# tools may have come from elsewhere, and each script says what it lacks.
install_packages() {
  has apt-get || return 0
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing ${missing[*]}" >&2
  "${apt[@]}" update >&2 || true # one unreachable source need not stop the installation
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    echo "Could not install ${missing[*]}; trying without." >&2
}

# Prints the clang that the build was configured with.
configured_clang() { sed -n 's/^ADPASS_CLANG:[A-Z]*=//p' "$build/CMakeCache.txt"; }

# Prints the path of an LLVM tool, preferring the one beside that clang.
llvm_tool() {
  PATH=$(dirname "$(configured_clang)"):$PATH:/usr/lib/llvm-22/bin command -v "$1" || die "install LLVM 22's $1"
}

# Prints the CUDA toolkit's folder, or nothing. A CUDA_PATH that is set has the last word.
cuda_path() {
  local folder folders=(/usr/local/cuda /opt/cuda /usr/lib/cuda)
  if [[ -v CUDA_PATH ]]; then
    folders=("$CUDA_PATH")
  elif has nvcc; then
    folders=("$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")" "${folders[@]}")
  fi
  for folder in "${folders[@]}"; do
    if [[ -f $folder/include/cuda_runtime.h && -d $folder/nvvm/libdevice ]]; then
      echo "$folder"
      return
    fi
  done
}

# Prints the first GPU's architecture, such as sm_90, or nothing.
gpu_arch() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    sed -nE '1s/^([0-9]+)\.([0-9])$/sm_\1\2/p'
}
