"""Every GPU figure in one run, the most telling first, beside the cpu backend of the same machine.

Every primitive ends in a copy to the host, so wall time includes all of its kernels.
"""

import argparse
import sys
import time
from collections import defaultdict
from functools import partial
from unittest import mock

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from asv_benchmarks.benchmarks.methods import Methods
from asv_benchmarks.benchmarks.primitives import Primitives
from asv_benchmarks.measure import best_time, best_times, machine
from asv_benchmarks.targets import start_seconds
from roughgpu import backends

TARGET_SECONDS = {"planted": 0.1, "noisy": 1}
WARMING_ROWS = 100_000


def on_both(group, arrays):
    import cupy

    inputs = {"cuda": [*map(cupy.asarray, arrays)], "cpu": arrays}
    return [group().use(name, own) for name, own in inputs.items()]


def default_reduct(data, arrays):
    """Prints the headline figure, and returns the cells that cpu gets through in a second."""
    gpu, cpu = on_both(Methods, arrays)
    if rg.reduce(gpu.table, backend="cuda").proof != rg.reduce(cpu.table, backend="cpu").proof:
        sys.exit(f"The backends disagree on the {data} table. Run roughgpu selftest.")
    works = [own.works()["resemblance"] for own in (gpu, cpu)]
    ours, theirs = best_times(works, 2)
    print(
        f"default reduct, {data}: cuda {1000 * ours:.1f} ms (target: "
        f"{1000 * TARGET_SECONDS[data]:.0f}), cpu {1000 * theirs:.0f} ms",
        flush=True,
    )
    return arrays[0].size / theirs


def compare(group, arrays, seconds):
    """Yields after each figure. The cpu side is warmed up on a few rows, and may run only once."""
    gpu, cpu = (own.works() for own in on_both(group, arrays))
    small = group().use("cpu", [own[:WARMING_ROWS] for own in arrays]).works()
    for name in gpu:
        small[name]()
        ours, (theirs,) = best_time(gpu[name], seconds, least=1), best_times([cpu[name]], 1)
        theirs = best_time(cpu[name], seconds, least=1) if theirs < seconds else theirs
        times = f"cuda {1000 * ours:9.2f} ms   cpu {1000 * theirs:9.1f} ms"
        yield f"{name:28}{times}{theirs / ours:7.1f}×"


def kernels(arrays):
    """Each kernel's longest launch among the primitives, with the least bytes that it moves."""
    import cupy

    from roughgpu_kernels.cuda import launch

    def timed(work):
        cupy.cuda.runtime.deviceSynchronize()
        start, _, _ = time.perf_counter(), work(), cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - start

    def watched(instance, device):
        def run(grid, threads, arguments, **options):
            kernel = instance.partition("<")[0]
            seconds = timed(
                partial(function(instance, device), grid, threads, arguments, **options)
            )
            launches[kernel].append((seconds, least_bytes(kernel, arguments)))

        return run

    group, function, launches = (
        Primitives().use("cuda", arrays),
        launch._function,
        defaultdict(list),
    )
    codes = group.backend.table.codes
    peak = 2 * codes.nbytes / min(timed(codes.copy) for _ in range(3))
    yield f"a copy on the device moves {peak / 1e9:,.0f} GB/s"
    for work in group.works().values():
        work()
        with mock.patch.object(launch, "_function", watched):
            work()
    for kernel, own in sorted(launches.items(), key=lambda pair: max(pair[1]), reverse=True):
        seconds, n_bytes = max(own)
        share = n_bytes / seconds / peak
        yield f"{kernel:28}{1000 * seconds:9.2f} ms {n_bytes / 1e6:9,.0f} MB {share:7.1%} of that"


def least_bytes(kernel, arguments):
    """Each array once, and of the codes just the lines that are read whole."""
    from roughgpu_kernels.cuda import source

    named = dict(zip((own.name for own in source.signatures()[kernel]), arguments, strict=True))
    matrix = named.pop("codes", named.pop("source", None))
    lines = named.get("attributes", named.get("lines", ()))
    read = 0 if matrix is None else len(lines) * matrix.shape[-1] * matrix.itemsize
    return read + sum(own.nbytes for own in named.values() if getattr(own, "ndim", 0))


def figures(rows, seconds, with_start):
    import cupy

    planted = tables.planted(rows)
    rate = default_reduct("planted", planted)
    default_reduct("noisy", tables.GENERATORS["noisy"](rows))
    yield "\nKernels"
    yield from kernels(planted)
    if with_start:
        start = start_seconds("cuda") - start_seconds("cpu")
        copy = best_time(lambda: cupy.asarray(planted[0])[0, 0].item(), 0, least=1)
        yield f"\nauto takes cuda from {backends.CUDA_WORK:,} cells times passes"
        yield f"cuda starts {start:.2f} s later, in which cpu does {start * rate:,.0f}"
        yield f"copying the table takes {copy:.2f} s"
    for title, group, arrays in [
        ("Primitives (target: 20 times cpu)", Primitives, lambda: planted),
        ("Primitives, skewed, a tenth of the rows", Primitives, partial(tables.skewed, rows // 10)),
        ("Methods, a tenth of the rows", Methods, partial(tables.planted, rows // 10)),
    ]:
        yield f"\n{title}"
        yield from compare(group, arrays(), seconds)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--seconds", type=float, default=0.2, help="to spend on each figure")
    parser.add_argument("--minutes", type=float, default=8.5, help="after which none is begun")
    parser.add_argument("--no-start", action="store_true", help="do not time new processes")
    given = parser.parse_args(argv)
    if problem := backends.why_unavailable("cuda"):
        sys.exit(f"There is no GPU to measure: {problem}")
    from roughgpu_kernels.cuda.device import devices

    print(machine(), *(device.name for device in devices()), f"{given.rows:,} rows", sep="; ")
    deadline = time.monotonic() + 60 * given.minutes
    for line in figures(given.rows, given.seconds, not given.no_start):
        print(line, flush=True)
        if time.monotonic() > deadline:
            sys.exit("Time is up, and the other figures are not measured. Raise --minutes.")


if __name__ == "__main__":
    main()
