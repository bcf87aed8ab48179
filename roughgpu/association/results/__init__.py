"""What the searches for itemsets and for association rules give."""

from roughgpu.association.results.itemsets import Itemset, Itemsets
from roughgpu.association.results.rules import AssociationRule, AssociationRules

__all__ = ["AssociationRule", "AssociationRules", "Itemset", "Itemsets"]
