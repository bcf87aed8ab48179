"""Frequent itemsets and association rules, from tables and from baskets."""
