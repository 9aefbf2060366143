"""kernels.py FOLDER TARGET LANES

Compiles a matrix product and attention with Triton, for `cuda` or for an AMD GPU, with each of the tiles that
an autotuner would try. Prints a line for each: the file, the kernel, its tile, threads and shared memory.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def product(out, inputs, weights, width, ROWS: tl.constexpr, COLUMNS: tl.constexpr, STEP: tl.constexpr):
    """A linear layer, whose weights have a row for each column of the result."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    left = inputs + row * width + tl.arange(0, STEP)[None, :]
    right = weights + column * width + tl.arange(0, STEP)[:, None]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(0, width, STEP):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += STEP
        right += STEP
    tl.store(out + row * width + column, total.to(tl.float16))


@triton.jit
def attention(out, queries, cache, context, ROWS: tl.constexpr, COLUMNS: tl.constexpr, STEP: tl.constexpr):
    """Each head of the cache holds its keys, and then its values. Four heads of queries share it."""
    head, column = tl.program_id(1), tl.arange(0, COLUMNS)
    row = (head * tl.num_programs(0) + tl.program_id(0)) * ROWS + tl.arange(0, ROWS)
    places = row[:, None] * COLUMNS + column[None, :]
    asked = tl.load(queries + places)
    token = head // 4 * 2 * context + tl.arange(0, STEP)
    keys = cache + token[None, :] * COLUMNS + column[:, None]
    values = cache + (token[:, None] + context) * COLUMNS + column[None, :]
    greatest = tl.full((ROWS,), -float("inf"), tl.float32)
    weight = tl.zeros((ROWS,), tl.float32)
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(0, context, STEP):
        scores = tl.dot(asked, tl.load(keys)) * (1.44269504 / COLUMNS**0.5)
        new = tl.maximum(greatest, tl.max(scores, 1))
        powers, decay = tl.exp2(scores - new[:, None]), tl.exp2(greatest - new)
        weight = weight * decay + tl.sum(powers, 1)
        total = tl.dot(powers.to(tl.float16), tl.load(values), total * decay[:, None])
        greatest = new
        keys += STEP * COLUMNS
        values += STEP * COLUMNS
    tl.store(out + places, (total / weight[:, None]).to(tl.float16))


# The rows, columns and step of a tile, and the warps that share it.
TILES = [
    (product, 128, 128, 32, 4),
    (product, 128, 128, 32, 8),
    (product, 64, 64, 32, 4),
    (attention, 64, 128, 32, 4),
    (attention, 128, 128, 32, 8),
]


def main(folder, target, lanes):
    is_cuda = target == "cuda"
    gpu = GPUTarget("cuda", 86, 32) if is_cuda else GPUTarget("hip", target, int(lanes))
    # What Triton finds out from the arguments of a launch: they are aligned, and the arrays are below 2 GiB.
    aligned = [["tt.divisibility", 16]]
    pointer = aligned if is_cuda else [*aligned, ["tt.pointer_range", 32]]
    facts = {(0,): pointer, (1,): pointer, (2,): pointer, (3,): aligned}
    for index, (kernel, *tile, warps) in enumerate(TILES):
        signature = dict(zip(kernel.arg_names, 3 * ["*fp16"] + ["i32"] + 3 * ["constexpr"], strict=True))
        source = ASTSource(kernel, signature, dict(zip(kernel.arg_names[4:], tile, strict=True)), facts)
        compiled = triton.compile(source, gpu, {"num_warps": warps})
        file = Path(folder, f"{target}.{index}")
        file.write_bytes(compiled.asm["ptx"].encode() if is_cuda else compiled.asm["hsaco"])
        print(file.name, compiled.name, *tile[:2], warps * gpu.warp_size, compiled.metadata.shared)


if __name__ == "__main__":
    main(*sys.argv[1:])
