"""Compiled work on the host, which is the same under every backend."""
