"""Minimal keys: the reducts of a table without a decision, in which each distinct row is a class.

``criterion`` lets the ordinary searches find them. ``validation`` warns of what may limit their
meaning, and ``notes`` records it in the result.
"""
