"""Reduces or evaluates many tables into a folder, and loses nothing when something fails."""
