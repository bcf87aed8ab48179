"""Compares every primitive on one device with ``numpy``, on small tables."""

from collections.abc import Iterator

import numpy as np

from roughgpu.backends.gpu import trial_encoding
from roughgpu_kernels.comparing import Shape, disagreements, primitive_answers
from roughgpu_kernels.cuda import device, transfer
from roughgpu_kernels.cuda.backend import CudaBackend
from roughgpu_kernels.cuda.faults import NumbaCudaError, cupy_faults, first_line
from roughgpu_kernels.cuda.launch import MAX_THREADS, Tuning
from roughgpu_kernels.cuda.memory import to_device
from roughgpu_kernels.cuda.pairs import all_pairs
from roughgpu_kernels.reference import NumpyBackend

SHAPES = (
    Shape("skewed", 3_001, (2, 3, 4, 5, 6, 7, 8, 9), 5, skew=4),
    Shape("wide", 300, (7,) * 30, 2, skew=12, weighted=True),
    Shape("many-class", 1_025, (300, 5, 6, 7), 100),
    Shape("many-valued", 700, (70_000, 2, 3), 3, skew=30, weighted=True),
)
"""They have codes of each width, keys of several stages, and counters past shared memory."""
SMALL_GRIDS = Tuning(
    threads=64, max_blocks=3, launch_words=200, launch_pairs=20_000, sifted_rows=500, share_rows=50
)
"""With these, a small table takes the loops and the several launches of a large one."""
TUNINGS = Tuning(), SMALL_GRIDS
LARGE_BLOCKS = Tuning(threads=MAX_THREADS, max_blocks=1, shared_bytes=60 * 1024)
"""A large table also takes all the threads that a block can have, and more shared memory than a
kernel gets unasked. Many classes fill that memory, so only their table tries it."""
PIECE_BYTES = 1 << 16


def failures() -> list[str]:
    """The first question that the current device answers wrongly, if there is one.

    It asks no more after that, since other kernels would take the wrong answer for addresses.
    """
    device.probe()  # whose errors say nothing of our kernels, and pass to the caller
    all_pairs().probe()
    trials = {
        f"the {shape.name} table": _of_table(shape, seed) for seed, shape in enumerate(SHAPES)
    }
    trials["raw columns"] = trial_encoding.disagreements(TUNINGS)
    trials["an upload"] = _of_upload()
    for subject, trial in trials.items():
        try:
            with cupy_faults():
                if wrong := next(trial, None):
                    return [wrong]
        except (NumbaCudaError, MemoryError):  # which can be cured
            raise
        except Exception as error:  # a wrong kernel can crash, or lead the host code astray
            return [f"an error on {subject} ({first_line(error)})"]
    return []


def _of_table(shape: Shape, seed: int) -> Iterator[str]:
    table = shape.encoded(seed)
    expected = list(primitive_answers(NumpyBackend(table), seed))
    for tuning in (*TUNINGS, LARGE_BLOCKS) if shape.name == "many-class" else TUNINGS:
        yield from disagreements(
            primitive_answers(CudaBackend(table, tuning), seed), expected, shape
        )


def _of_upload() -> Iterator[str]:
    """Each piece is read as soon as it is announced, so the two streams must keep order."""
    octets = np.random.default_rng(0).integers(1, 256, 4 * PIECE_BYTES + 1, np.uint8)
    copy = to_device(np.zeros_like(octets))
    pieces = transfer.in_pieces(octets, copy, PIECE_BYTES)
    if not np.array_equal(np.hstack([copy[start:stop].get() for start, stop in pieces]), octets):
        yield "an upload in pieces"
