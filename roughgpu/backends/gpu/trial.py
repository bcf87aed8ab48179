"""Compares every primitive on one device with ``numpy``, on small tables."""

from roughgpu_kernels.comparing import Shape, disagreements, primitive_answers
from roughgpu_kernels.cuda import device
from roughgpu_kernels.cuda.backend import CudaBackend
from roughgpu_kernels.cuda.faults import NumbaCudaError, cupy_faults, first_line
from roughgpu_kernels.cuda.launch import Tuning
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
    threads=64, max_blocks=3, launch_words=200, launch_pairs=20_000, sifted_rows=500
)
"""With these, a small table takes the loops and the several launches of a large one."""


def failures() -> list[str]:
    """The first question that the current device answers wrongly, if there is one.

    It asks no more after that, since other kernels would take the wrong answer for addresses.
    """
    device.probe()  # whose errors say nothing of our kernels, and pass to the caller
    all_pairs().probe()
    for seed, shape in enumerate(SHAPES):
        table = shape.encoded(seed)
        expected = list(primitive_answers(NumpyBackend(table), seed))
        try:
            with cupy_faults():
                for tuning in Tuning(), SMALL_GRIDS:
                    answers = primitive_answers(CudaBackend(table, tuning), seed)
                    if wrong := next(disagreements(answers, expected, shape), None):
                        return [wrong]
        except (NumbaCudaError, MemoryError):  # which can be cured
            raise
        except Exception as error:  # a wrong kernel can crash, or lead the host code astray
            return [f"an error on the {shape.name} table ({first_line(error)})"]
    return []
