"""Keeps pickles loading, though the modules that they name have moved.

A pickle names the module of each class. Public classes go by their public names, which never
change. The pickles of 0.3.0 name private modules instead, and an import hook answers for those.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar

T = TypeVar("T", bound=type)

MOVED = {
    "roughgpu.approximation": "roughgpu",
    "roughgpu.dynamic.result": "roughgpu.reducts.dynamic.results",
    "roughgpu.dynamic.sampling": "roughgpu.reducts.dynamic.sampling",
    "roughgpu.enumeration.results": "roughgpu",
    "roughgpu.evaluation.result": "roughgpu",
    "roughgpu.reading.domain": "roughgpu.columns.domain",
    "roughgpu.reading.options": "roughgpu.columns.options",
    "roughgpu.reduction.result": "roughgpu",
    "roughgpu.representatives": "roughgpu.approximations.representatives",
    "roughgpu.rules.ruleset": "roughgpu",
    "roughgpu.table": "roughgpu.tables.decision_table",
    "roughgpu_kernels.encoded": "roughgpu_kernels.table",
}
"""For each module that a released pickle may name, the one that has its classes now."""
RENAMED = {"Habits": "ParseSettings"}


def public(cls: T) -> T:
    """Have a class that ``roughgpu`` exports print and pickle as ``roughgpu.Name``."""
    cls.__module__ = "roughgpu"
    return cls


def upgrade_encoder(state: dict[str, Any]) -> dict[str, Any]:
    """The state of the encoder of pickled rules, in which 0.3.0 named one field otherwise."""
    return {"parse_settings" if name == "habits" else name: state[name] for name in state}


def upgrade_table(state: dict[str, Any], encoder_class: type) -> dict[str, Any]:
    """The state of a pickled table. In 0.3.0, it held the fields of its encoder itself."""
    if "encoder" not in state:
        fields = {name: state.pop(name) for name in ("attributes", "domains", "habits", "decision")}
        fields = upgrade_encoder(fields)
        state["encoder"] = encoder_class(columns=tuple(c.name for c in state["columns"]), **fields)
    return state


def upgrade_selector(state: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickled ``ReductSelector``, which had fewer parameters in 0.3.0."""
    return dict.fromkeys(["options", "level", "max_attributes"]) | state


def upgrade_classifier(state: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickled ``RuleClassifier``, which had fewer parameters in 0.3.0."""
    added = "beta", "max_rules", "min_confidence", "class_weight", "classes"
    return dict.fromkeys(added) | {"exhaustive": False} | state


def upgrade_reduct(state: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickled ``Reduct``, which had no fields for ``significant`` in 0.3.0."""
    empty: dict[str, Any] = {"level": None, "evidence": (), "left_out": {}, "scanned": {}}
    return state | {name: value for name, value in empty.items() if name not in state}


def upgrade_shortest(state: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickled ``ShortestReduct``, of which 0.3.0 said only whether it is proven."""
    return state | {"complete": state.get("complete", state["proven"])}


def upgrade_dynamic(state: dict[str, Any]) -> dict[str, Any]:
    """The state of pickled ``DynamicReducts``, whose search could not be stopped in 0.3.0."""
    return state | {"complete": state.get("complete", True)}


def upgrade_evaluation(state: dict[str, Any]) -> dict[str, Any]:
    """The state of a pickled ``Evaluation``, which had no baselines in 0.3.0."""
    empty: dict[str, Any] = {"split_weights": False, "baselines": {}, "class_sizes": {}}
    return state | {name: value for name, value in empty.items() if name not in state}


class _MovedModules:
    """Finds and loads the modules in ``MOVED``, and the packages that held them."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        is_package = any(old.startswith(f"{name}.") for old in MOVED)
        loader: Any = self
        is_moved = is_package or name in MOVED
        return ModuleSpec(name, loader, is_package=is_package) if is_moved else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python then makes an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in MOVED:
            present = vars(importlib.import_module(MOVED[module.__name__]))
            classes = {name: cls for name, cls in present.items() if isinstance(cls, type)}
            renamed = {old: classes[new] for old, new in RENAMED.items() if new in classes}
            vars(module).update(classes | renamed)


sys.meta_path.append(_MovedModules())  # last, so that it answers only for what does not exist
