"""The parameters of the function to differentiate. harness/requests.h passes them in this order."""

from dataclasses import dataclass

from .ctype import DOUBLE, FLOAT, INT, Pointer, Scalar
from .syntax import Var

# Every pointer that a program stores or indexes has this many elements after it, and every integer
# in memory is below it. So any integer may index any pointer.
SPAN = 4


@dataclass(frozen=True)
class Buffer:
    """An array that the harness owns. If it is `owned`, each thread has `length` elements of it."""

    name: str
    element: Scalar
    length: int
    owned: bool
    active: bool

    @property
    def pointer(self) -> Var:
        return Var(Pointer(self.element, self.length, const=not self.owned), self.name)


POINTER_ARGUMENTS = (
    Buffer("x", DOUBLE, 2 * SPAN, owned=False, active=True),
    Buffer("u", FLOAT, 2 * SPAN, owned=False, active=True),
    Buffer("y", DOUBLE, SPAN + 1, owned=True, active=True),
    Buffer("v", FLOAT, SPAN + 1, owned=True, active=True),
    Buffer("c", DOUBLE, SPAN, owned=False, active=False),
    Buffer("k", INT, 2 * SPAN, owned=False, active=False),
    Buffer("m", INT, SPAN, owned=True, active=False),
)
# Each thread passes its element of the first by value, and puts the result in the second.
SCALAR_ARGUMENT = Buffer("a", DOUBLE, 1, owned=True, active=True)
RESULT = Buffer("r", DOUBLE, 1, owned=True, active=True)

SCALAR_PARAMETER = Var(DOUBLE, SCALAR_ARGUMENT.name)
PARAMETERS = (*(buffer.pointer for buffer in POINTER_ARGUMENTS), SCALAR_PARAMETER)

# A thread's number counts through the grid, and its rank through its block.
THREAD_NUMBER, THREAD_RANK, BLOCK_SIZE = "thread_number()", "thread_rank()", "block_size()"
