"""How a command and the warm process find each other, and what they must have in common."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import second_brain
from second_brain.home import default_home

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from second_brain.config import Settings

# Python, the C library and our dependencies read these as they load. Every other variable is set for each question.
_READ_ONCE = (
    *("PYTHON", "LANG", "LC_", "LD_", "DYLD_", "TMP", "TEMP", "HOME", "XDG_CACHE_HOME", "SSL_", "PYDANTIC_"),
    *("HF_", "HUGGING", "TQDM_", "OPENBLAS_", "OMP_", "ORT_", "OTEL_", "HTTP", "ALL_PROXY", "NO_PROXY"),
)


def is_read_once(variable: str) -> bool:
    return variable.upper().startswith(_READ_ONCE)


def is_wanted(settings: "Settings") -> bool:
    """The other stores' libraries keep files and threads of their own for as long as a process lasts."""
    return settings.background and settings.warm_seconds > 0 and not settings.providers


def card_path() -> str:
    """The card holds the process's fingerprint, address and key. A home's path may be too long for a socket."""
    return os.path.realpath(os.path.join(os.path.expanduser(default_home()), "warm.json"))


def read_card(path: str) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


def fingerprint() -> str:
    """Of everything that a running process cannot take over from its caller: the user, the code, some variables."""
    facts = [
        card_path(),
        (os.geteuid(), os.getgroups(), os.stat("/").st_ino) if sys.platform != "win32" else None,
        (sys.prefix, sys.version, sys.getfilesystemencoding()),
        sorted(item for item in os.environ.items() if is_read_once(item[0])),
        # Installing or removing any package changes its folder. The first is the script's or the working folder.
        [
            (folder, os.stat(folder).st_mtime_ns)
            for folder in sys.path[not sys.flags.safe_path :]
            if os.path.isdir(folder)
        ],
        sorted(_files_in(second_brain.__path__[0])),
    ]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _files_in(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.is_file():
            yield entry.path, entry.stat().st_mtime_ns, entry.stat().st_size
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _files_in(entry.path)


def send(connection: "Connection", *message: object) -> None:
    connection.send_bytes(json.dumps(message).encode())


def receive(connection: "Connection") -> Any:
    return json.loads(connection.recv_bytes())
