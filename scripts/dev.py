"""Set up .venv from the lock file, with nothing but Python, then run something in it.

python3 scripts/dev.py brain ARGUMENTS...   run the product
python3 scripts/dev.py test [PYTEST ARGS]   lint, type-check and test
python3 scripts/dev.py lock                 write requirements.lock again
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"
QUICK_CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"]]


def run(program: str, *arguments: str, cwd: Path | None = ROOT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=cwd):
        sys.exit(status)


def install(*arguments: str) -> None:
    # Most of these modules are never imported, and Python compiles the rest as it meets them.
    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", *arguments)


def set_up() -> None:
    inputs = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    wanted = hashlib.sha256(inputs).hexdigest()
    stamp = ENVIRONMENT / "installed"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print("Setting up .venv; this happens once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install("uv")
    packages = ["--no-deps", "--requirement", str(LOCK), "--editable", "."]
    # uv is several times quicker, but knows nothing of a mirror or a certificate in pip's settings.
    if subprocess.call([PROGRAMS / "uv", "pip", "install", "--quiet", "--python", ENVIRONMENT, *packages], cwd=ROOT):
        print("uv could not install the packages. Trying pip.", file=sys.stderr)
        install(*packages)
    stamp.write_text(wanted, encoding="utf-8")


def test(*arguments: str) -> None:
    for check in QUICK_CHECKS:
        run(*check)
    # One more than there are cores, since many tests wait for a lease, a timeout or a download.
    workers = min((os.cpu_count() or 1) + 1, 4)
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
    if command not in ("brain", "test", "lock"):
        sys.exit(__doc__)
    # Many container images set this. Nothing in .venv is compiled ahead, so each process would compile it all again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    set_up()
    if command == "brain":
        run("brain", *arguments, cwd=None)
    elif command == "test":
        test(*arguments)
    else:
        options = "--universal --python-version 3.11 --all-extras --group dev --no-header --no-annotate -q"
        run("uv", "pip", "compile", "pyproject.toml", "-o", LOCK.name, *options.split(), *arguments)


if __name__ == "__main__":
    main()
