"""The figures of bins and wide tables can be made, on small tables."""

import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the machine is read from /proc")
def test_the_figures_of_bins_and_wide_tables(capsys):
    pytest.importorskip("sklearn", "1.7")
    from asv_benchmarks.experiments import bins

    bins.main(["--scale", "0.002"])
    printed = capsys.readouterr().out
    assert "| `mdl` | " in printed
    assert "| 1,500 × 160 | 4,800 × 50 |" in printed
