"""Times bins beside scikit-learn's, and wide tables beside long ones of as many cells."""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from sklearn.preprocessing import KBinsDiscretizer

import roughgpu as rg
from asv_benchmarks.benchmarks.bins import alternating, markers, measurements
from asv_benchmarks.measure import best_times, machine

RUNS = 4
NARROW = 50


def time_bins(n_rows):
    X, y = measurements((n_rows, 40))
    peer = KBinsDiscretizer(
        10, encode="ordinal", subsample=None, quantile_method="averaged_inverted_cdf"
    )
    works = {"`KBinsDiscretizer`": partial(peer.fit_transform, X)} | {
        f"`{method}`": partial(rg.DecisionTable.from_arrays, X, y, discretize=method)
        for method in ("quantile", "auto", "mdl")
    }
    codes = works["`quantile`"]().encoded.codes[:, :n_rows]
    assert np.array_equal(codes.T, peer.fit_transform(X)), "The bins differ from scikit-learn's."
    times = best_times(works.values(), RUNS)
    print(f"\n| Bins of {n_rows:,} × 40 floats | Time | Speed-up | Over `quantile` |")
    print("|---|--:|--:|--:|")
    for name, seconds in zip(works, times, strict=True):
        print(f"| {name} | {seconds:.2f} s | {times[0] / seconds:.1f} | {seconds / times[1]:.1f} |")


def time_alternating(sizes):
    print("\n| Rows whose classes alternate in runs of 40 | `mdl` cuts | Time |\n|--:|--:|--:|")
    for n_rows in sizes:
        work = partial(rg.DecisionTable.from_arrays, *alternating(n_rows), discretize="mdl")
        print(f"| {n_rows:,} | {len(work().cuts['x0']):,} | {best_times([work], RUNS)[0]:.3f} s |")


def time_discernibility(shapes):
    print(
        "\n| Floats, with 10% of the classes random | `discernibility` cuts | Time |\n|--:|--:|--:|"
    )
    for n_rows, n_columns in shapes:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n_rows, n_columns))
        y = np.where(rng.random(n_rows) < 0.1, rng.random(n_rows) < 0.5, X[:, 0] + X[:, 1] > 0)
        work = partial(rg.DecisionTable.from_arrays, X, y, discretize="discernibility")
        n_cuts, seconds = sum(map(len, work().cuts.values())), best_times([work], RUNS)[0]
        print(f"| {n_rows:,} × {n_columns} | {n_cuts:,} | {seconds:.2f} s |")


def build_and_reduce(X, y):
    assert rg.reduce(rg.DecisionTable.from_arrays(X, y), "resemblance").exact


def time_wide(n_rows, n_columns):
    shapes = (n_rows, n_columns), (n_rows * n_columns // NARROW, NARROW)
    print(f"\n| Cells | Work | {' | '.join(f'{n:,} × {m:,}' for n, m in shapes)} | Ratio |")
    print("|---|---|--:|--:|--:|")
    for dtype in "uint8", "float32":
        arrays = [markers(shape, dtype) for shape in shapes]
        frames = [(pd.DataFrame(X, copy=False), y) for X, y in arrays]
        for name, work, inputs in [
            ("Build from an array", rg.DecisionTable.from_arrays, arrays),
            ("Build from a frame", rg.DecisionTable.from_arrays, frames),
            ("Build, and reduce by `resemblance`", build_and_reduce, arrays),
        ]:
            wide, long = best_times([partial(work, *given) for given in inputs], RUNS)
            print(
                f"| {dtype} | {name} | {wide:.2f} s | {long:.2f} s | {wide / long:.1f} |",
                flush=True,
            )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="A fraction of the usual sizes.")
    scale = parser.parse_args(arguments).scale
    print(machine())
    with rg.config_context(backend="cpu"):
        time_bins(10 * round(60_000 * scale))
        time_alternating([round(n_rows * scale) for n_rows in (20_000, 200_000, 2_000_000)])
        time_discernibility([(round(100_000 * scale), 50), (round(1_000_000 * scale), 10)])
        time_wide(1500, round(80_000 * scale))


if __name__ == "__main__":
    main()
