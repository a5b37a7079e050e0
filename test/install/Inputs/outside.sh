# shellcheck shell=bash
# Moves a test to an empty folder outside the checkout, which goes when the test ends, and gives it
# $root and the functions below.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd -P)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside" || exit

# manual HEADING LANGUAGE prints the blocks in that language under a heading of docs/install.md.
manual() {
  awk -v fence='```' -v heading="## $1" -v language="$2" '
    /^## / { here = $0 == heading }
    $0 == fence { inside = 0 }
    inside { print; found = 1 }
    here && $0 == fence language { inside = 1 }
    END { exit !found }' "$root/docs/install.md"
}

readme() { "$root/test/docs/Inputs/snippet" README.md "$1"; }

# Runs the commands under a heading on the README's program, which must print its gradient last.
prints_gradient() {
  readme c >norm.c
  if ! manual "$1" sh | bash -e >output; then
    cat output
    return 1
  fi
  tail -n 1 output | diff - <(readme text)
}
