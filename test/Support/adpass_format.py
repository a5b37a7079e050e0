"""lit's shell format, for this suite. It has a module of its own so that lit can pickle it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lit.formats import ShTest


class ADPassTest(ShTest):  # type: ignore[misc]
    """Runs tests under bash, and takes `REQUIRES: cuda` as read in a .cu file."""

    def __init__(self, packing: bool) -> None:
        super().__init__(execute_external=True)
        self.packing = packing

    def getTestsForPath(self, *arguments: Any) -> Iterator[Any]:
        for test in super().getTestsForPath(*arguments):
            source = Path(test.getSourcePath())
            if source.suffix == ".cu":
                test.requires.append("cuda")
            if not self.packing or checks_cuda(source):
                yield test


def checks_cuda(test: Path) -> bool:
    lines = [line for line in test.read_text().splitlines() if "%check" in line]
    return any(test.suffix == ".cu" or ".cu" in line or "%check_driver" in line for line in lines)
