"""Python runs this as it starts, if this folder is on its path."""

import importlib.util

if importlib.util.find_spec("cupy"):  # a command may start other interpreters too
    from tests.software_driver import hooks

    hooks.install()
