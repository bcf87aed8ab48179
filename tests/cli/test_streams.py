"""The program with standard streams that are closed, full, a pipe, a file or a terminal."""

import json
import os
import subprocess

import pytest

import roughgpu as rg
from tests.helpers.commands import COMMAND, WEATHER, run

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")

ESCAPE = "\x1b[2J\x9b\a"
COMMANDS = {
    "reduce": ["reduce", "table.csv", "--backend", "numpy"],
    "predict": ["predict", "rules.json", "table.csv"],
    "batch": ["batch", "table.csv", "--out", "results", "--json"],
    "help": ["--help"],
}


@pytest.fixture(autouse=True)
def _files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("rules", write(WEATHER), "--save", "rules.json")


def in_shell(arguments, redirection, **streams):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, text=True, **streams)


@pytest.fixture
def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_result_that_cannot_be_printed_is_a_short_error(name, redirection):
    result = in_shell(COMMANDS[name], redirection)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot write to standard output: ")


@pytest.mark.parametrize("name", ["reduce", "predict", "batch"])
@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&- <&-"])
def test_notes_that_cannot_be_printed_stop_nothing(name, redirection):
    result = in_shell(COMMANDS[name], redirection)
    assert result.returncode == 0
    if name == "batch":
        assert json.loads(result.stdout)["done"] == 1
    else:
        assert result.stdout == run(*COMMANDS[name]).stdout


def test_a_reader_that_has_left_gets_no_message(broken_pipe):
    result = in_shell(COMMANDS["predict"], "", stdout=broken_pipe)
    assert (result.returncode, result.stderr) == (1, run(*COMMANDS["predict"]).stderr)


def test_a_batch_outlives_its_reader(write, tmp_path, broken_pipe):
    tables = [write(WEATHER, f"t{n}.csv") for n in range(6)]
    in_shell(["batch", *tables, "--out", "results"], "2>&1", stdout=broken_pipe)
    assert len(list(tmp_path.glob("results/*.json"))) == 6


def test_an_error_keeps_its_status_without_a_stream():
    assert in_shell(["reduce", "absent.csv"], ">&- 2>/dev/full").returncode == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["reduce", "TABLE", "--output", f"{ESCAPE}out.csv"],
        ["reduce", f"{ESCAPE}absent.csv"],
        ["reduce", "TABLE", ESCAPE],
        ["reduce", "TABLE", "--keep", ESCAPE],
        ["reducts", "TABLE", "--function"],
        ["regions", "TABLE", f"p{ESCAPE}"],
        ["rules", "TABLE", "--export", f"{ESCAPE}.txt"],
        ["predict", "escapes.json", "TABLE"],
        ["predict", "escapes.json", "TABLE", "--explain", 0],
        ["cluster", "TABLE", "-k", 2],
        ["associate", "TABLE"],
        ["rank", "TABLE"],
        ["info", "TABLE"],
        ["batch", "TABLE", f"{ESCAPE}absent.csv", "--out", ESCAPE],
    ],
    ids=lambda arguments: arguments[0],
)
def test_no_escape_code_is_printed(write, arguments):
    rows = f"u{ESCAPE},x,p{ESCAPE}\nv,x,q\n" * 3
    table = write(f"a{ESCAPE},b,class\n{rows}", f"{ESCAPE}.csv")
    run("rules", table, "--save", "escapes.json")
    result = run(*(table if word == "TABLE" else word for word in arguments))
    printed = result.stdout + result.stderr
    assert not {*"\x1b\x9b\a"} & {*printed}
    assert "\\x1b[2J" in printed


def test_no_escape_code_is_in_an_error():
    with pytest.raises(rg.InputError, match=r"Cannot read \\x1b\[2J\\x9b\\x07\.csv"):
        rg.read_table(f"{ESCAPE}.csv")


def test_labels_are_exact_in_a_pipe_and_text_in_a_file(write, tmp_path):
    run("rules", write("a,class\nu,-ve\nv,+ve\nw,=>5\n"), "--save", "rules.json")
    exact = "prediction,by\n-ve,rules\n+ve,rules\n=>5,rules\n"
    assert in_shell(COMMANDS["predict"], "").stdout == exact
    for options, redirection in ([], ">out.csv"), (["--output", "out.csv"], ""):
        assert "apostrophe" in in_shell([*COMMANDS["predict"], *options], redirection).stderr
        text = (tmp_path / "out.csv").read_text()
        assert text == "prediction,by\n'-ve,rules\n'+ve,rules\n'=>5,rules\n"
