"""What is installed works away from the checkout. It borrows this environment's dependencies, to stay quick."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def files_in(package):
    return {file.relative_to(package) for file in package.rglob("*.*") if "__pycache__" not in file.parts}


@pytest.fixture
def project(tmp_path, pytestconfig):
    """A copy of the working tree, so that uncommitted changes are tested too."""
    copy = tmp_path / "project"
    shutil.copytree(pytestconfig.rootpath / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(pytestconfig.rootpath / name, copy)
    return copy


@pytest.fixture
def wheel(project, tmp_path):
    output_of(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", project)
    [built] = (tmp_path / "dist").iterdir()
    return built


@pytest.fixture
def git_url(project, monkeypatch):
    # Under a git hook, these variables would point every command at the real repository.
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for step in ("init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Test"):
        output_of("git", *step.split(), cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_installed_copy_is_whole_and_answers(source, project, request, tmp_path, write, notes):
    site = tmp_path / "site"
    output_of(*PIP, "install", "--no-deps", "--no-compile", "--target", site, request.getfixturevalue(source))
    assert files_in(site / "second_brain") == files_in(project / "src" / "second_brain")

    elsewhere = {"cwd": notes, "env": os.environ | {"PYTHONPATH": str(site)}}
    imported = output_of(sys.executable, "-c", "import second_brain; print(second_brain.__file__)", **elsewhere)
    assert Path(imported.strip()).is_relative_to(site)
    write("Flat.md", "# Flat\n\nThe lease ends on 31 March 2027.\n")
    answer = output_of(site / "bin" / "brain", "ask", "--notes", ".", "When does the lease end?", **elsewhere)
    assert "The lease ends on 31 March 2027. [1]" in answer
