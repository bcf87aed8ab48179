"""Checks and times one GPU. It takes its number and fingerprint, and prints lines of JSON."""

import json
import sys
import time

from roughgpu.backends.gpu import check


def main(number: int, fingerprint: str) -> None:
    # The process that asks has compiled the kernels, so this one starts as every later one will.
    began = time.perf_counter()
    from roughgpu_kernels.cuda import device
    from roughgpu_kernels.cuda.pairs import all_pairs

    device.selected(number).use()
    if check.fingerprint() != fingerprint:
        sys.exit("This process has another device or other kernels than the one that asked.")
    device.probe()
    started = time.perf_counter()
    all_pairs().probe()
    starts = started - began, time.perf_counter() - started

    from roughgpu.backends.gpu import timing, trial

    _tell(outcome := check.Outcome(trial.failures()))  # which stands even if the timing fails
    if not outcome.failures:
        _tell(outcome._replace(rates=timing.measure(*starts)))


def _tell(outcome: check.Outcome) -> None:
    print(f"\n{check.ANSWER}{json.dumps(outcome._asdict())}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
