"""``uci:`` inputs, from a local server that answers as the source of ucimlrepo expects."""

import json
import ssl
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlparse

import pytest

import roughgpu as rg
from tests.helpers.commands import run
from tests.helpers.generate import contents, zipped

fetch = pytest.importorskip("ucimlrepo.fetch")

COLUMNS = {
    "kind": ("Target", "Categorical"),
    "no": ("ID", "Integer"),
    "site": ("Other", "Categorical"),
}
COLUMNS |= {"code": ("Feature", "Categorical"), "size": ("Feature", "Integer")}
ROWS = "".join(f"{'pe'[n % 2]},{n},s,{n % 22 * 7},{n if n else ''}\n" for n in range(30))
TABLE = ",".join(COLUMNS) + "\n" + ROWS


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlparse(self.path)
        self.server.asked.append(url.path)
        if url.path == self.server.failing:
            return self.send_error(502)
        query = {key: value[0] for key, value in parse_qs(url.query).items()}
        data = {
            "uci_id": 73,
            "name": "Mushroom",
            "data_url": f"{self.server.address}/data.csv",
            "variables": [
                {"name": name, "role": role, "type": kind}
                for name, (role, kind) in self.server.columns.items()
            ],
            "additional_info": None,
            "intro_paper": None,
        }
        is_known = query.get("id") == "73" or query.get("name", "?") in "mushroom"
        answer = (
            {"status": 200, "data": data} if is_known else {"status": 404, "message": "None such."}
        )
        self.send_response(200)
        self.end_headers()
        return self.wfile.write((json.dumps(answer) if query else self.server.table).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    @contextmanager
    def serving(failing=None, context=None, columns=COLUMNS, table=TABLE):
        with HTTPServer(("127.0.0.1", 0), Repository) as server:
            if context:
                server.socket = context.wrap_socket(server.socket, server_side=True)
            server.address = f"http{'s' * bool(context)}://127.0.0.1:{server.server_port}"
            server.asked, server.failing = [], failing
            server.columns, server.table = columns, table
            monkeypatch.setattr(fetch, "API_BASE_URL", f"{server.address}/api")
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            try:
                yield server
            finally:
                server.shutdown()

    return serving


def test_declared_roles_and_a_cache_that_works_offline(serve, monkeypatch, tmp_path):
    with serve() as server:
        table = rg.read_table("uci:mush")
    assert server.asked == ["/api", "/data.csv"]
    assert (table.decision, table.attributes, list(table.cuts)) == (
        "kind",
        ("code", "size"),
        ["size"],
    )
    assert table.domains["size"].has_missing
    with pytest.raises(rg.RoughGPUError, match="cannot be reached"):
        rg.read_table("uci:iris")
    monkeypatch.setitem(sys.modules, "ucimlrepo", None)
    for name in "uci:73", "UCI:Mushroom", "uci:mush":
        assert rg.read_table(name).domains == table.domains
    assert run("batch", "uci:73", "--out", tmp_path / "out").exit_code == 0
    assert json.loads((tmp_path / "out/uci_73.json").read_text())["decision"] == "kind"
    with pytest.raises(rg.MissingExtraError, match=r"\.\[uci\]"):
        rg.read_table("uci:53")


WORDS = {"a": ("Feature", "Categorical"), "b": ("Feature", "Integer")}
WORDS["y"] = "Target", "Categorical"
READ = {"a": ["None", None, "NA"], "b": ["007", "7", None], "y": ["None", "p", "p"]}
CELLS = "None,007,None\nNaN,7,p\nNA,,p\n"


def test_cells_arrive_as_the_repository_wrote_them(serve, tmp_path):
    with serve(columns=WORDS, table="a,b,y\n" + CELLS):
        assert contents(rg.read_table("uci:73")) == (("a", "b"), "y", READ)
    with zipfile.ZipFile(tmp_path / "roughgpu/uci/73.zip") as archive:
        assert archive.read("table.csv").decode() == "a,b,y\n" + CELLS


@pytest.mark.parametrize(
    ("header", "declared", "names"),
    [
        ("b,y", "aby", ("a", "b")),
        ("a,y", "aby", ("a", "b")),
        ("b,y", "by", ("x0", "b")),
        (",b,y", "by", ("x0", "b")),
        ("b,b,y", "by", ("b", "b.1")),
    ],
)
def test_every_column_is_kept_whatever_the_header_lacks(serve, header, declared, names):
    with serve(columns={name: WORDS[name] for name in declared}, table=f"{header}\n{CELLS}"):
        table = rg.read_table("uci:73")
    assert (table.attributes, list(contents(table)[2].values())) == (names, list(READ.values()))
    assert ("1 name short" in table.notes[1]) == (header == "b,y" and declared == "by")


def test_short_rows_and_closing_commas(serve):
    with serve(columns=WORDS, table="y,a,b\np,u,1,\nq,v\n"):
        read = contents(rg.read_table("uci:73"))[2]
    assert read == {"a": ["u", "v"], "b": [1, None], "y": ["p", "q"]}


@pytest.mark.parametrize("table", ["", "a,b,y\n", "<html>\n<p>Try again</p>", "down\nfor now"])
def test_an_answer_that_is_not_the_table_is_not_kept(serve, tmp_path, table):
    with serve(table=table), pytest.raises(rg.RoughGPUError, match="not the table"):
        rg.read_table("uci:73")
    assert not list(tmp_path.rglob("*.zip"))


def test_a_copy_that_pandas_read_is_replaced_once_it_can_be(serve, tmp_path):
    about = {"version": 1, "name": "Mushroom", "keys": ["73", "shroom"], "columns": WORDS}
    (tmp_path / "roughgpu/uci").mkdir(parents=True)
    (tmp_path / "roughgpu/uci/73.zip").write_bytes(
        zipped({"about.json": json.dumps(about), "table.csv": "a,b,y\n,7,q\n,7,p\n,,p\n"})
    )
    with serve("/data.csv"):
        old = rg.read_table("uci:shroom")
    assert (contents(old)[2]["b"], "may have lost" in old.notes[1]) == ([7, 7, None], True)
    with serve(columns=WORDS, table="a,b,y\n" + CELLS) as server:
        assert [contents(rg.read_table("uci:shroom"))[2] for _ in range(2)] == [READ] * 2
    assert server.asked == ["/api", "/data.csv"]


def test_a_damaged_cache_is_fetched_again(serve, tmp_path):
    with serve() as server:
        rg.read_table("uci:73")
        (tmp_path / "roughgpu/uci/73.zip").write_bytes(b"PK")
        assert rg.read_table("uci:73").n_rows == 30
    assert len(server.asked) == 4


@pytest.mark.parametrize("failing", ["/api", "/data.csv"])
def test_a_502_is_reported_as_one(serve, failing, tmp_path):
    with serve(failing):
        result = run("reduce", "uci:73")
    assert (result.exit_code, "502 Bad Gateway" in result.stderr) == (1, True)
    assert not list(tmp_path.rglob("*.zip"))


def test_unknown_tables(serve):
    with serve():
        for name, message in (
            ("uci:5", "None such"),
            ("uci:", "by its number"),
            ("uci:0", "by its number"),
        ):
            with pytest.raises(rg.InputError, match=message):
                rg.read_table(name)


def test_a_certificate_that_fails_verification(serve, tmp_path):
    pem = tmp_path / "self-signed.pem"
    request = "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"
    subprocess.run(
        ["openssl", *request, "-keyout", pem, "-out", pem], check=True, capture_output=True
    )
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    with (
        serve(context=context) as server,
        pytest.raises(rg.RoughGPUError, match="certificate failed verification"),
    ):
        rg.read_table("uci:73")
    assert not server.asked
