"""Asks the UCI repository for a table, at the address that its package ``ucimlrepo`` gives.

That package would hand over only a frame, in which pandas has changed some cells.
"""

import gzip
import json
import ssl
import urllib.request
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import quote

from roughgpu.errors import InputError, RoughGPUError, require_extra
from roughgpu.utils import progress

TIMEOUT_SECONDS = 60


class UciTable(NamedTuple):
    number: int
    name: str
    columns: dict[str, tuple[str, str]]
    """The role and the type of each column, in the repository's words."""
    table: bytes
    """The CSV file."""


def fetch(key: str) -> UciTable:
    """The table with a number, or with this in its name."""
    require_extra("A UCI table that is not yet in the cache", "uci", ["ucimlrepo"])
    progress.report(f"Fetching uci:{key}")
    try:
        return _table(key)
    except InputError:
        raise
    except (OSError, EOFError, HTTPException, LookupError, TypeError, ValueError) as error:
        raise RoughGPUError(f"Cannot fetch uci:{key}: {_explained(error)}") from None


def _table(key: str) -> UciTable:
    from ucimlrepo.fetch import API_BASE_URL

    query = f"id={int(key)}" if key.isdecimal() else f"name={quote(key)}"
    answer = json.loads(_download(f"{API_BASE_URL}?{query}"))
    if answer["status"] != 200:
        cause = answer.get("message", "The repository does not know it.")
        raise InputError(f"There is no table uci:{key} to fetch: {cause}")
    data = answer["data"]
    if not data["data_url"]:
        raise InputError(
            f"The repository offers no CSV file of {data['name']!r}. Download its files from the "
            "repository's pages, and name one."
        )
    columns = {str(v["name"]).strip(): (v["role"], str(v["type"])) for v in data["variables"]}
    table = _download(data["data_url"])
    names, _, rows = table.lstrip().replace(b"\r", b"\n", 1).partition(b"\n")
    has_names = not columns or any(name.encode() in names for name in columns)
    if names.startswith(b"<") or not (has_names and rows.strip()):  # and must not be kept
        raise ValueError("it is not the table")
    return UciTable(int(data["uci_id"]), str(data["name"]), columns, table)


def _download(address: str) -> bytes:
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    with urllib.request.urlopen(address, timeout=TIMEOUT_SECONDS, context=context) as response:
        data = response.read()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def _explained(error: BaseException) -> str:
    if isinstance(error, HTTPError):
        error.close()
        cure = "Try again later." if error.code >= 500 else "Check the number or name."
        return f"the server answered {error.code} {error.reason}. {cure}"
    reason = error.reason if isinstance(error, URLError) else error
    if isinstance(reason, ssl.SSLCertVerificationError):
        return (
            f"the server's certificate failed verification ({reason.verify_message}).\nCheck this "
            "machine's clock and certificates, or wait for the server's to be renewed."
        )
    if isinstance(reason, OSError):
        return f"the server cannot be reached ({reason}). Check the network."
    return f"its answer cannot be read ({type(error).__name__}: {error}). Try again later."
