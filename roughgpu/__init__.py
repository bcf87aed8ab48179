"""Exact rough-set analysis of large tables, on a GPU or without one."""

from roughgpu.config import config_context, get_config, set_config
from roughgpu.errors import BackendError, InputError, RoughGPUError
from roughgpu.reduction.reduce import reduce
from roughgpu.reduction.result import Reduct
from roughgpu.table import DecisionTable, read_table

__version__ = "0.2.0"

__all__ = [
    "BackendError",
    "DecisionTable",
    "InputError",
    "Reduct",
    "RoughGPUError",
    "config_context",
    "get_config",
    "read_table",
    "reduce",
    "set_config",
]
