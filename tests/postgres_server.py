"""A real PostgreSQL of the tests' own, on a free loopback port."""

import os
import re
import secrets
import shutil
import socket
import subprocess
from pathlib import Path

NOBODY = 65534


def find_with_pgvector() -> str | None:
    """The first `postgres` on PATH that has pgvector. A system's own often comes earlier, and lacks it."""
    for folder in os.get_exec_path():
        program = shutil.which("postgres", path=folder)
        if program and (pg_config := shutil.which("pg_config", path=Path(program).resolve().parent)):
            shared = subprocess.run([pg_config, "--sharedir"], capture_output=True, text=True).stdout.strip()
            if Path(shared, "extension", "vector.control").exists():
                return program
    return None


class PostgresServer:
    def __init__(self, program: Path, folder: Path) -> None:
        self._folder = folder
        self.program = program.resolve()
        self._programs = self.program.parent
        self._user = {}
        self._running = False
        if os.name == "posix" and os.geteuid() == 0:
            # Postgres refuses to run as root.
            self._user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(folder, NOBODY, NOBODY)
            if not all(parent.stat().st_mode & 0o001 for parent in self._programs.parents):
                self._copy_programs()
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.password = secrets.token_hex(8)
        self.url = f"postgresql://brain:{self.password}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(self.password, encoding="utf-8")
        (folder / "password").chmod(0o644)
        options = "-D data -U brain --pwfile password --auth scram-sha-256 -E UTF8 --locale C.UTF-8 --no-sync"
        self._run("initdb", *options.split())
        with (folder / "data" / "postgresql.conf").open("a", encoding="utf-8") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n")
            # The tests crash the server, never the machine.
            settings.write("fsync = off\n")

    def start(self) -> None:
        if not self._running:
            self._run("pg_ctl", "start", "-D", "data", "--wait", "--log", "log")
            self._running = True

    def stop(self) -> None:
        """As a crash does: without a checkpoint or a goodbye."""
        if self._running:
            self._run("pg_ctl", "stop", "-D", "data", "--wait", "--mode", "immediate")
            self._running = False

    def _copy_programs(self) -> None:
        """For an installation in a folder that only root may enter."""
        old, new = self._programs.parent, self._folder / "programs"
        for part in ("lib", "share"):
            shutil.copytree(old / part, new / part, symlinks=True, copy_function=_link_or_copy)
        self._programs = new / "bin"
        self._programs.mkdir()
        for name in ("initdb", "pg_ctl", "postgres"):
            (self._programs / name).write_bytes(_relocated((old / "bin" / name).read_bytes(), bytes(old), bytes(new)))
            (self._programs / name).chmod(0o755)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, timeout=120, **self._user)
        log = self._folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text(encoding="utf-8") if log.exists() else "")


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _relocated(program: bytes, old: bytes, new: bytes) -> bytes:
    """Conda writes the installation's folder into each program, padded with NULs. This writes another in its place."""

    def moved(found: re.Match[bytes]) -> bytes:
        text = found[0].rstrip(b"\0").replace(old, new)
        assert len(text) < len(found[0]), "Install Postgres where other users can reach it."
        return text.ljust(len(found[0]), b"\0")

    return re.sub(re.escape(old) + rb"[^\0]*\0+", moved, program)
