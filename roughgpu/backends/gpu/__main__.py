"""Checks one GPU. It takes the device's number and fingerprint, and prints the failures as JSON."""

import json
import sys

from roughgpu.backends.gpu import check, trial
from roughgpu_kernels.cuda import device

if __name__ == "__main__":
    device.selected(int(sys.argv[1])).use()
    if check.fingerprint() != sys.argv[2]:
        sys.exit("This process has another device or other kernels than the one that asked.")
    print(f"\n{check.FAILURES}{json.dumps(trial.failures())}", flush=True)
