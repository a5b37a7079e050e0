"""Uses docs/examples/rational.py as a model would, on a GPU."""

import unittest

import torch
from rational import rational
from torch.autograd import forward_ad, grad, gradcheck
from torch.testing import assert_close


def in_pytorch(x, a, b):
    above = sum(a[k] * x**k for k in range(6))
    return above / (1 + sum(b[k] * x ** (k + 1) for k in range(4)).abs())


def point(*shape, dtype=torch.float64):
    return [torch.randn(size, dtype=dtype, device="cuda") for size in (shape, (6,), (4,))]


def derivatives(f, at, tangents, dy):
    """Returns the value, its tangent and the three gradients."""
    with forward_ad.dual_level():
        y, tangent = forward_ad.unpack_dual(f(*map(forward_ad.make_dual, at, tangents)))
    leaves = [tensor.detach().requires_grad_() for tensor in at]
    return y, tangent, *grad(f(*leaves), leaves, dy)


def keep_stream_busy():
    torch.cuda._sleep(1_000_000_000)  # Cycles, which take about half a second.


class Tests(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def compare(self, *case):
        assert_close(derivatives(rational, *case), derivatives(in_pytorch, *case))

    def gradcheck(self, at):
        leaves = [tensor.requires_grad_() for tensor in at]
        self.assertTrue(gradcheck(rational, leaves, check_forward_ad=True))

    def test_sizes(self):
        for shape in [(), (0,), (3, 0), (257,), (1000, 1001)]:
            with self.subTest(shape):
                self.compare(point(*shape), point(*shape), point(*shape)[0])

    def test_float(self):
        case = point(5000), point(5000), point(5000)[0]
        narrow = [t.float() for t in case[0]], [t.float() for t in case[1]], case[2].float()
        got = [tensor.double() for tensor in derivatives(rational, *narrow)]
        assert_close(got, derivatives(in_pytorch, *case), rtol=1e-3, atol=1e-3)

    def test_strides(self):
        x, a, b = point(7, 10)
        at = [x.T[::2], a.repeat_interleave(2)[::2], b.repeat_interleave(2)[::2]]
        self.compare(at, point(5, 7), x[0, 0].expand(5, 7))
        self.gradcheck(at)

    def test_symbolic_zero_as_seed(self):
        x, a, b = point(3)
        (slopes,) = grad(rational(x, a.requires_grad_(), b).sgn().sum(), a)
        self.assertEqual(slopes.tolist(), [0] * 6)

    def test_inputs_and_seed_are_kept(self):
        at, tangents, dy = point(300), point(300), point(300)[0]
        before = [tensor.clone() for tensor in (*at, *tangents, dy)]
        derivatives(rational, at, tangents, dy)
        assert_close([*at, *tangents, dy], before, rtol=0, atol=0)

    def test_gradcheck_behind_pending_work(self):
        with torch.cuda.stream(torch.cuda.Stream()):
            keep_stream_busy()
            self.gradcheck(point(300))

    def test_follows_pending_work_without_waiting(self):
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            # The first round loads kernels and allocates memory, and either may wait.
            for _ in range(2):
                stream.synchronize()
                keep_stream_busy()
                case = point(5000), point(5000), point(5000)[0]
                got = derivatives(rational, *case)
                waited = stream.query()
                assert_close(got, derivatives(in_pytorch, *case))
            self.assertFalse(waited)

    def test_graph_capture(self):
        case = point(5000), point(5000), point(5000)[0]
        self.compare(*case)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            got = derivatives(rational, *case)
        for _ in range(2):
            case[0][0].normal_()
            graph.replay()
            assert_close(got, derivatives(in_pytorch, *case))

    def test_second_derivative_is_refused(self):
        x, a, b = (tensor.requires_grad_() for tensor in point(3))
        (slope,) = grad(rational(x, a, b).sum(), x, create_graph=True)
        with self.assertRaises(NotImplementedError):
            (slope + x).sum().backward()

    def test_bad_arguments(self):
        x, a, b = point(3)
        self.assertRaises(TypeError, rational, x.cpu(), a, b)
        self.assertRaises(TypeError, rational, x, a.cpu(), b)
        self.assertRaises(TypeError, rational, x, a, b.float())
        self.assertRaises(TypeError, rational, x.half(), a.half(), b.half())
        self.assertRaises(ValueError, rational, x, b, a)


unittest.main()
