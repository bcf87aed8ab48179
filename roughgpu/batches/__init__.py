"""Reduces many tables into a folder, and loses nothing when something fails."""
