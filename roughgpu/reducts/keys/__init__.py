"""Minimal keys: the reducts of a table without a decision, in which each distinct row is a class.

``criterion`` lets the ordinary searches find them, and ``notes`` says what may limit their meaning.
"""
