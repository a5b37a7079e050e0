"""Reads lit's JSON results, and prints why tests were skipped and the closing count."""

import json
import sys
from collections import defaultdict
from pathlib import Path

MISSING = "Test requires the following unavailable features: "
REASONS = {
    "cuda": "no CUDA toolkit was found (set CUDA_PATH if there is one)",
    "gpu": "there is no GPU",
}


def main() -> None:
    passed = failed = 0
    skipped: dict[str, list[str]] = defaultdict(list)
    for test in json.loads(Path(sys.argv[1]).read_text())["tests"]:
        if test["code"] in ("PASS", "FLAKYPASS", "XFAIL"):
            passed += 1
        elif test["code"] in ("UNSUPPORTED", "SKIPPED"):
            output = test["output"].strip() or "lit stopped early"
            reason = REASONS.get(output.removeprefix(MISSING), output)
            skipped[reason].append(test["name"].partition(" :: ")[2])
        elif test["code"] != "EXCLUDED":
            failed += 1

    for reason, names in skipped.items():
        print(f"Skipped, because {reason}:", *sorted(names), sep="\n  ")
    count = sum(map(len, skipped.values()))
    print(f"{passed} passed, {failed} failed" + (f", {count} skipped" if count else ""))


if __name__ == "__main__":
    main()
