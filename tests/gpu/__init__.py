"""What is particular to a GPU. The tests that need a device run under ``pytest --gpu``."""
