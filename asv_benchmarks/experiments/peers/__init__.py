"""Runs the programs that the experiments time beside ours."""
