"""The activation in rational.cu, for PyTorch. It needs librational.so beside it."""

import ctypes
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

LIBRARY = ctypes.CDLL(str(Path(__file__).resolve().with_name("librational.so")))
C_TYPES = {torch.float32: "float", torch.float64: "double"}


def dense(tensor: Tensor) -> Tensor:
    # Some gradients, such as that of torch.sgn, are symbolic zeros with no memory behind them.
    if tensor._is_zerotensor():
        return torch.zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    return tensor.contiguous()


def launch(kernel: str, inputs: list[Tensor], outputs: list[Tensor]) -> None:
    """Queues a kernel on the current stream of the inputs' device."""
    x = inputs[0]
    if any(tensor.dtype != x.dtype or tensor.device != x.device for tensor in inputs):
        raise TypeError("all tensors must have the same dtype and device")
    entry = LIBRARY[f"rational_{kernel}_{C_TYPES[x.dtype]}"]
    entry.restype = ctypes.c_char_p
    # A copy may be freed before the kernel runs, since PyTorch reuses memory in stream order.
    tensors = [dense(tensor) for tensor in inputs] + outputs
    arrays = (ctypes.c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors))
    with torch.cuda.device(x.device):
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        if error := entry(stream, ctypes.c_int64(x.numel()), arrays):
            raise RuntimeError(f"rational_{kernel}: {error.decode()}")


class Rational(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(x, a, b)
        ctx.save_for_forward(x, a, b)
        y = x.new_empty(x.shape)
        launch("forward", [x, a, b], [y])
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> Any:
        return Backward.apply(*ctx.saved_tensors, dy)

    @staticmethod
    def jvp(ctx: Any, dx: Tensor, da: Tensor, db: Tensor) -> Any:
        return Jvp.apply(*ctx.saved_tensors, dx, da, db)


# These two are Functions so that a second derivative is an error, and not silently zero.
class Backward(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, a: Tensor, b: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
        gradients = [x.new_empty(x.shape), a.new_zeros(a.shape), b.new_zeros(b.shape)]
        launch("backward", [x, a, b, dy], gradients)
        return tuple(gradients)


class Jvp(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, *others: Tensor) -> Tensor:
        dy = x.new_empty(x.shape)
        launch("jvp", [x, *others], [dy])
        return dy


def rational(x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """(a0 + a1 x + ... + a5 x^5) / (1 + |b0 x + ... + b3 x^4|), for each element of x."""
    if not x.is_cuda or x.dtype not in C_TYPES:
        raise TypeError("x must be a CUDA tensor of float32 or float64")
    if a.shape != (6,) or b.shape != (4,):
        raise ValueError("a must have 6 coefficients, and b 4")
    return Rational.apply(x, a, b)
