"""What each part of a run hands back."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Section:
    title: str
    text: str
    """In Markdown."""
    data: Any
    """For JSON."""
    passed: bool
    """Whether ADPass ran and was right. Another tool's failure is only a result."""
