"""Chooses a backend for a job, and looks after the GPU."""
