"""Runs the commands, in this process or in a new one."""

import sys

from typer.testing import CliRunner

from roughgpu.cli.app import app

COMMAND = [sys.executable, "-m", "roughgpu"]
WEATHER = "sky,wind,id,n,play\nsun,no,1,2,yes\nsun,yes,2,1,no\nrain,no,3,1,no\nrain,?,4,3,no\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
