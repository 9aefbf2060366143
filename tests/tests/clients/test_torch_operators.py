"""PyTorch's own samples of each operator, on the GPU and on the CPU.

The tolerance is that of PyTorch's `test_compare_cpu`, and so are nearly all of the skips.
"""

import itertools
import warnings

import pytest
import torch
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.opinfo.core import DecorateInfo
from torch.utils._pytree import tree_leaves, tree_map

TOLERANCE = 1e-3
SAMPLES = 2
MOST_ELEMENTS = 4096

warnings.simplefilter("ignore")


def tensors(tree):
    return [it for it in tree_leaves(tree) if isinstance(it, torch.Tensor)]


def samples(op, dtype, is_backward):
    """Of an operator's first eight samples, the first and the last that are small but not trivial."""
    torch.manual_seed(0)
    first = list(itertools.islice(op.sample_inputs("cuda", dtype, requires_grad=is_backward), 8))

    def size(sample):
        return max((it.numel() for it in tensors([sample.input, sample.args, sample.kwargs])), default=2)

    fitting = [it for it in first if 1 < size(it) <= MOST_ELEMENTS] or sorted(first, key=size)[:1]
    return [fitting[0], fitting[-1]][: min(SAMPLES, len(fitting))] if fitting else []


def evaluate(op, sample, is_backward, device, half=torch.half):
    """The results or the gradients, on the CPU. `half` is the type that stands for float16."""

    def moved(it):
        if isinstance(it, torch.Tensor):
            dtype = half if it.dtype == torch.half else it.dtype
            copy = it.detach().to(device if it.is_cuda else "cpu", dtype, copy=True)
            return copy.requires_grad_(it.requires_grad)
        return half if it is torch.half else device if isinstance(it, str) and it == "cuda" else it

    arguments, keywords = tree_map(moved, ([sample.input, *sample.args], sample.kwargs))
    results = sample.output_process_fn_grad(op(*arguments, **keywords))
    if is_backward:
        outputs = [it for it in tensors(results) if it.requires_grad]
        inputs = [it for it in tensors([arguments, keywords]) if it.requires_grad]
        generator = torch.Generator().manual_seed(1)
        weights = [
            torch.rand(it.shape, generator=generator).half().to(it.dtype).to(it.device) for it in outputs
        ]
        results = torch.autograd.grad(outputs, inputs, weights, allow_unused=True) if outputs else []
    torch.cuda.synchronize()
    return [it.detach().cpu() if isinstance(it, torch.Tensor) else it for it in tree_leaves(results)]


def references(op, sample, dtype, is_backward):
    """The CPU rounds intermediate results elsewhere, so for float16 its result in float32 counts too."""
    for half in [torch.half] if dtype == torch.float else [torch.half, torch.float]:
        try:
            yield evaluate(op, sample, is_backward, "cpu", half)
        except (RuntimeError, NotImplementedError, AssertionError):
            continue


def is_excluded(op, dtype):
    # Each device has a random generator of its own, and `sparse_mm_reduce` has no kernel for the GPU.
    return op.formatted_name in ("randn", "randint", "sparse_mm_reduce") or any(
        isinstance(it, DecorateInfo)
        and it.test_name == "test_compare_cpu"
        and it.is_active("TestCommon", it.test_name, "cuda", dtype, {})
        and not all(isinstance(each, precisionOverride | toleranceOverride) for each in it.decorators)
        for it in op.decorators
    )


def cases():
    for op, dtype in itertools.product(op_db, [torch.float, torch.half]):
        has_gradient = op.supports_autograd and dtype in op.supported_backward_dtypes("cuda")
        for is_backward in [False, True][: 1 + has_gradient] if op.supports_dtype(dtype, "cuda") else []:
            name = f"{op.formatted_name}-f{8 * dtype.itemsize}-{'backward' if is_backward else 'forward'}"
            yield pytest.param(op, dtype, is_backward, id=name)


@pytest.mark.parametrize("op, dtype, is_backward", list(cases()))
def test(op, dtype, is_backward):
    if is_excluded(op, dtype):
        pytest.skip("it cannot be compared with the CPU")
    compared = 0
    for sample in samples(op, dtype, is_backward):
        wanted, failures = list(references(op, sample, dtype, is_backward)), []
        if not any(wanted):
            continue
        got = evaluate(op, sample, is_backward, "cuda")
        for reference in wanted:
            try:
                # A result in float32 may be too large for float16.
                rounded = [
                    b.to(a.dtype) if torch.is_tensor(a) else b for a, b in zip(got, reference, strict=True)
                ]
                torch.testing.assert_close(got, rounded, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
            except AssertionError as failure:
                failures.append(failure)
        if len(failures) == len(wanted):
            raise failures[-1]
        compared += 1
    if not compared:
        pytest.skip("the CPU has no result for its samples")
