"""Exact rough-set analysis of large tables, on a GPU or without one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from roughgpu.approximations.api import regions
from roughgpu.approximations.representatives import merge_representatives
from roughgpu.approximations.results import Regions
from roughgpu.association.api import association_rules, frequent_itemsets
from roughgpu.association.baskets.api import read_baskets
from roughgpu.association.baskets.results import Baskets
from roughgpu.association.results import AssociationRule, AssociationRules, Itemset, Itemsets
from roughgpu.backends.config import Config, config_context, get_config, set_config
from roughgpu.clustering.api import cluster, clustering_attribute
from roughgpu.clustering.results import Cluster, Clustering, ClusteringAttribute
from roughgpu.columns.domain import ColumnReading, Domain, Interval
from roughgpu.encoding.new_rows import NewRows
from roughgpu.encoding.table_encoder import TableEncoder
from roughgpu.errors import (
    BackendError,
    BackendWarning,
    IncompleteWarning,
    InputError,
    MissingExtraError,
    RoughGPUError,
    SlowWarning,
)
from roughgpu.evaluation.api import evaluate
from roughgpu.evaluation.fidelity import fidelity
from roughgpu.evaluation.fidelity_results import Fidelity, Normality
from roughgpu.evaluation.results import Evaluation
from roughgpu.evaluation.scores import Score, Selection
from roughgpu.ranking.api import rank_attributes
from roughgpu.reducts.api import core, is_reduct, reduce
from roughgpu.reducts.bireducts.api import bireducts
from roughgpu.reducts.bireducts.results import Bireduct, Bireducts
from roughgpu.reducts.dynamic.api import dynamic_reducts
from roughgpu.reducts.dynamic.results import DynamicReducts, Rates
from roughgpu.reducts.enumeration.api import all_reducts, discernibility_function, shortest_reduct
from roughgpu.reducts.enumeration.results import DiscernibilityFunction, Reducts, ShortestReduct
from roughgpu.reducts.incremental.results import ReductCheck
from roughgpu.reducts.local.api import local_reducts
from roughgpu.reducts.local.results import LocalReducts
from roughgpu.reducts.records import Evidence, Step, Witness
from roughgpu.reducts.results import Reduct
from roughgpu.reducts.verdict import Verdict
from roughgpu.rules.api import induce_rules
from roughgpu.rules.conditions import Between, NoneOf
from roughgpu.rules.explanation import Explanation
from roughgpu.rules.held_out import HeldOut
from roughgpu.rules.results import RuleSet, load_rules
from roughgpu.rules.rule import Rule
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.from_file import read_table

if TYPE_CHECKING:
    from roughgpu.batches.api import batch
    from roughgpu.batches.comparison.api import compare
    from roughgpu.batches.comparison.results import Comparison
    from roughgpu.batches.comparison.standings import PairTest, Standings
    from roughgpu.batches.overview import Batch
    from roughgpu.estimators.bireducts import BireductClassifier
    from roughgpu.estimators.classifier import RuleClassifier
    from roughgpu.estimators.discretizer import Discretizer
    from roughgpu.estimators.selectors import RankSelector, ReductSelector
    from roughgpu.report.page import write_report

__version__ = "0.3.0"

__all__ = [
    "AssociationRule",
    "AssociationRules",
    "BackendError",
    "BackendWarning",
    "Baskets",
    "Batch",
    "Between",
    "Bireduct",
    "BireductClassifier",
    "Bireducts",
    "Cluster",
    "Clustering",
    "ClusteringAttribute",
    "ColumnReading",
    "Comparison",
    "Config",
    "DecisionTable",
    "DiscernibilityFunction",
    "Discretizer",
    "Domain",
    "DynamicReducts",
    "Evaluation",
    "Evidence",
    "Explanation",
    "Fidelity",
    "HeldOut",
    "IncompleteWarning",
    "InputError",
    "Interval",
    "Itemset",
    "Itemsets",
    "LocalReducts",
    "MissingExtraError",
    "NewRows",
    "NoneOf",
    "Normality",
    "PairTest",
    "RankSelector",
    "Rates",
    "Reduct",
    "ReductCheck",
    "ReductSelector",
    "Reducts",
    "Regions",
    "RoughGPUError",
    "Rule",
    "RuleClassifier",
    "RuleSet",
    "Score",
    "Selection",
    "ShortestReduct",
    "SlowWarning",
    "Standings",
    "Step",
    "TableEncoder",
    "Verdict",
    "Witness",
    "all_reducts",
    "association_rules",
    "batch",
    "bireducts",
    "cluster",
    "clustering_attribute",
    "compare",
    "config_context",
    "core",
    "discernibility_function",
    "dynamic_reducts",
    "evaluate",
    "fidelity",
    "frequent_itemsets",
    "get_config",
    "induce_rules",
    "is_reduct",
    "load_rules",
    "local_reducts",
    "merge_representatives",
    "rank_attributes",
    "read_baskets",
    "read_table",
    "reduce",
    "regions",
    "set_config",
    "shortest_reduct",
    "write_report",
]

_AT_FIRST_USE = {
    "Batch": "batches.overview",
    "BireductClassifier": "estimators.bireducts",
    "Comparison": "batches.comparison.results",
    "Discretizer": "estimators.discretizer",
    "PairTest": "batches.comparison.standings",
    "RankSelector": "estimators.selectors",
    "ReductSelector": "estimators.selectors",
    "RuleClassifier": "estimators.classifier",
    "Standings": "batches.comparison.standings",
    "batch": "batches.api",
    "compare": "batches.comparison.api",
    "write_report": "report.page",
}


def __getattr__(name: str) -> Any:
    if name not in _AT_FIRST_USE:
        raise AttributeError(f"module 'roughgpu' has no attribute {name!r}")
    return getattr(import_module(f"roughgpu.{_AT_FIRST_USE[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
