"""Ask uv, for each system and Python, whether Second Brain installs without compiling anything. Needs uv on PATH.

It fails where the answer is not the one in the README.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from dev import ROOT, pins

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
# uv's name for a system, the version of macOS, and the Pythons for which wheels are known to be lacking.
SYSTEMS = [
    ("x86_64-manylinux_2_28", "", []),
    ("aarch64-manylinux_2_28", "", []),
    ("x86_64-unknown-linux-musl", "", PYTHONS),
    ("aarch64-apple-darwin", "14.0", []),
    ("aarch64-apple-darwin", "13.0", ["3.14"]),
    ("x86_64-apple-darwin", "13.0", ["3.14"]),
    ("x86_64-pc-windows-msvc", "", []),
    ("aarch64-pc-windows-msvc", "", PYTHONS),
]


def lacking(system: str, macos: str, python: str) -> str:
    """The first package found without a wheel, among the locked versions or among those that a plain install picks."""

    def resolve(constraints: str, *options: str) -> str:
        target = ["--python-platform", system, "--python-version", python]
        command = ["uv", "pip", "compile", "pyproject.toml", "--quiet", "--constraints", "-", *target, *options]
        variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
        return subprocess.check_output(
            command, input=constraints, cwd=ROOT, env=variables, stderr=subprocess.PIPE, encoding="utf-8"
        )

    try:
        resolve("\n".join(pins(on_macos=bool(macos))), "--only-binary", ":all:")
        resolve(resolve(""), "--only-binary", ":all:")
    except subprocess.CalledProcessError as error:
        if package := re.search(r"Because ([\w-]+)\S* has no (usable )?wheels", " ".join(error.stderr.split())):
            return package[1]
        sys.exit(error.stderr)
    return ""


def main() -> None:
    surprises = 0
    for system, macos, known_gaps in SYSTEMS:
        with ThreadPoolExecutor() as pool:
            found = dict(zip(PYTHONS, pool.map(partial(lacking, system, macos), PYTHONS), strict=True))
        surprises += [python for python in PYTHONS if found[python]] != known_gaps
        cells = (f"{python}: {f'no {package}' if package else 'yes':16}" for python, package in found.items())
        print(f"{system} {macos}".ljust(28), *cells, flush=True)
    if surprises:
        sys.exit(f"{surprises} of these differ from what the README says.")


if __name__ == "__main__":
    main()
