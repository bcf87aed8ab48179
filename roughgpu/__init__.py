"""Exact rough-set analysis of large tables, on a GPU or without one."""

from roughgpu.approximation import Regions, regions
from roughgpu.association.api import association_rules, frequent_itemsets
from roughgpu.association.results import AssociationRules, Itemsets
from roughgpu.clustering.api import cluster, clustering_attribute
from roughgpu.clustering.results import Clustering, ClusteringAttribute
from roughgpu.config import config_context, get_config, set_config
from roughgpu.dynamic.api import dynamic_reducts
from roughgpu.dynamic.result import DynamicReducts
from roughgpu.enumeration.api import (
    all_reducts,
    core,
    discernibility_function,
    is_reduct,
    shortest_reduct,
)
from roughgpu.enumeration.results import DiscernibilityFunction, Reducts, ShortestReduct, Verdict
from roughgpu.errors import BackendError, InputError, RoughGPUError, SlowWarning
from roughgpu.ranking.api import rank_attributes
from roughgpu.reduction.reduce import reduce
from roughgpu.reduction.result import Reduct
from roughgpu.representatives import merge_representatives
from roughgpu.rules.induce import induce_rules
from roughgpu.rules.ruleset import RuleSet
from roughgpu.rules.storing import load_rules
from roughgpu.table import DecisionTable, read_table

__version__ = "0.3.0"

__all__ = [
    "AssociationRules",
    "BackendError",
    "Clustering",
    "ClusteringAttribute",
    "DecisionTable",
    "DiscernibilityFunction",
    "DynamicReducts",
    "InputError",
    "Itemsets",
    "Reduct",
    "Reducts",
    "Regions",
    "RoughGPUError",
    "RuleSet",
    "ShortestReduct",
    "SlowWarning",
    "Verdict",
    "all_reducts",
    "association_rules",
    "cluster",
    "clustering_attribute",
    "config_context",
    "core",
    "discernibility_function",
    "dynamic_reducts",
    "frequent_itemsets",
    "get_config",
    "induce_rules",
    "is_reduct",
    "load_rules",
    "merge_representatives",
    "rank_attributes",
    "read_table",
    "reduce",
    "regions",
    "set_config",
    "shortest_reduct",
]
