"""Set up .venv from the lock file, with nothing but Python, then run something in it.

python3 scripts/dev.py brain ARGUMENTS...   run the product; what asking does not need is installed on first use
python3 scripts/dev.py install [EXTRA...]   install all of it now, with any extras; `dev` is the test tools
python3 scripts/dev.py test [PYTEST ARGS]   lint, type-check and test
python3 scripts/dev.py lock                 write requirements.lock again
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from install_on_demand import NOT_FOR_ASKING

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"
HOOK = ROOT / "scripts" / "install_on_demand.py"
QUICK_CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"]]
_LINES_OF_A_FAILURE = 15


def run(program: str, *arguments: str, cwd: Path | None = ROOT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=cwd):
        sys.exit(status)


def step(label: str, *command: str | Path, cwd: Path | None = ROOT) -> tuple[int, str]:
    """Run a command behind one line of progress. Gives its exit status and the end of its output."""
    started, on_terminal, output = time.monotonic(), sys.stderr.isatty(), None
    print(f"{label}...", end="" if on_terminal else "\n", file=sys.stderr, flush=True)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=cwd, encoding="utf-8", errors="replace", **streams) as process:
        while output is None:
            try:
                output, _ = process.communicate(timeout=1)
            except subprocess.TimeoutExpired:
                if on_terminal:
                    print(f"\r{label}... {time.monotonic() - started:.0f} s", end="", file=sys.stderr, flush=True)
    if on_terminal:
        print(file=sys.stderr)
    return process.returncode, "".join(output.splitlines(keepends=True)[-_LINES_OF_A_FAILURE:])


def pip_install(label: str, *arguments: str | Path) -> None:
    # Giving .venv a pip of its own first would take several seconds.
    pip = [sys.executable, "-m", "pip", "--python", ENVIRONMENT]
    if not find_spec("pip"):
        run("python", "-m", "ensurepip", "--default-pip")
        pip = [PROGRAMS / "python", "-m", "pip"]
    # Most of these modules are never imported, and Python compiles the rest as it meets them.
    status, output = step(label, *pip, "install", "--quiet", "--disable-pip-version-check", "--no-compile", *arguments)
    if status:
        sys.exit(f"{output}Could not install. The README lists the systems that have ready-made packages.")


def pins(on_macos: bool) -> list[str]:
    """No marker tells macOS 13, which needs an older ONNX Runtime, from a later one. So there the installer chooses."""
    lines = LOCK.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not (on_macos and line.startswith("onnxruntime=="))]


def listed(name: str, lines: Iterable[str]) -> Path:
    """A file for the installer. Its path is relative, because uv splits some at spaces."""
    file = ENVIRONMENT / f"{name}.txt"
    file.write_text("\n".join(lines), encoding="utf-8")
    return file.relative_to(ROOT)


def install(parts: set[str]) -> None:
    """`asking`, the whole `core`, the `dev` tools, or extras."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    extras, offered = parts - {"asking", "core", "dev"}, project["project"]["optional-dependencies"]
    if unknown := extras - set(offered):
        sys.exit(f"There is no extra {min(unknown)!r}. Choose from: {', '.join(offered)}, dev.")
    if not all(shutil.which(program, path=PROGRAMS) for program in ("python", "uv")):
        venv.create(ENVIRONMENT, symlinks=os.name != "nt")
        pip_install("Setting up .venv", "uv>=0.10")
    # Named on its command line, the project would be installed again each time, which Windows refuses while it runs.
    wanted = [f"--editable .[{','.join(extras)}]" if extras else "--editable .", "pip"]
    wanted += project["dependency-groups"]["dev"] if "dev" in parts else []
    packages = [
        "--requirement",
        listed("wanted", wanted),
        "--constraint",
        listed("pins", pins(sys.platform == "darwin")),
    ]
    label, uv = "Installing the other packages", [PROGRAMS / "uv", "pip", "install", "--quiet", "--python", ENVIRONMENT]
    if parts == {"asking"}:
        label, uv = "Installing what asking needs", [*uv, "--excludes", listed("excluded", NOT_FOR_ASKING)]
    # uv is several times quicker, but knows nothing of a mirror or a certificate in pip's settings.
    if step(label, *uv, *packages)[0]:
        pip_install("uv could not. Trying pip", *packages)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(ENVIRONMENT)}))
    (site / HOOK.name).write_bytes(HOOK.read_bytes())
    (site / f"{HOOK.stem}.pth").write_text(f"import {HOOK.stem}; {HOOK.stem}.begin()\n", encoding="utf-8")


def set_up(*parts: str) -> bool:
    """Install what is missing or out of date. Gives whether .venv is new."""
    inputs = b"".join(file.read_bytes() for file in (LOCK, HOOK, ROOT / "pyproject.toml")) + bytes(ROOT)
    wanted = hashlib.sha256(inputs).hexdigest()
    stamp = ENVIRONMENT / "installed"
    found, *present = stamp.read_text(encoding="utf-8").split(" ") if stamp.exists() else [""]
    if found != wanted or not set(parts) <= set(present):
        install(together := {"asking", *parts, *present})
        stamp.write_text(" ".join([wanted, *sorted(together)]), encoding="utf-8")
    return not found


def test(*arguments: str) -> None:
    for check in QUICK_CHECKS:
        run(*check)
    # More than there are cores, since many tests wait for a lease, a timeout or a download.
    workers = min(2 * (os.cpu_count() or 1), 4)
    # Slow on a new checkout, so it works beside the tests.
    mypy = subprocess.Popen([PROGRAMS / "mypy"], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    try:
        run("pytest", f"--numprocesses={workers}", "--dist=loadfile", "--no-loadscope-reorder", *arguments)
    finally:
        report, _ = mypy.communicate()
        if mypy.returncode:
            sys.exit(f"mypy failed:\n{report.decode(errors='replace')}")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before pip can check the version
        sys.exit(f"Second Brain needs Python 3.11 or newer; this is {sys.version.split()[0]}.")
    command, *arguments = sys.argv[1:] or [""]
    # Many container images set this. Nothing in .venv is compiled ahead, so each process would compile it all again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if command == "brain":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As `brain` does: numpy's threads would only spin.
        if set_up() and arguments[:1] == ["ask"]:
            fetch = [PROGRAMS / "python", ROOT / "scripts" / "fetch_models.py"]
            status, warnings = step("Fetching the models (about 500 MB)", *fetch, cwd=None)
            # After a failure the question tries again, and says what is wrong.
            print("" if status else warnings, end="", file=sys.stderr)
        run("brain", *arguments, cwd=None)
    elif command == "install":
        set_up("core", *arguments)
    elif command == "test":
        set_up("core", "all", "dev")
        test(*arguments)
    elif command == "lock":
        set_up()
        options = "--universal --python-version 3.11 --all-extras --group dev --no-header --no-annotate -q"
        run("uv", "pip", "compile", "pyproject.toml", "-o", LOCK.name, *options.split(), *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
