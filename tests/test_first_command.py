"""The first command leaves packages out. Asking must do without them, and everything else must get them."""

import ast
import runpy
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
HOOK = runpy.run_path(str(ROOT / "scripts" / "install_on_demand.py"))


@pytest.fixture(scope="module")
def left_out():
    """The top-level modules of this environment that the first command does not install."""
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    waiting, installed = [(text, {""}) for text in dependencies], {"second-brain"}
    for text, extras in waiting:
        wanted = Requirement(text)
        name = canonicalize_name(wanted.name)
        applies = not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in extras)
        if applies and name not in {*installed, *HOOK["NOT_FOR_ASKING"]}:
            installed.add(name)
            waiting += [(needed, {"", *wanted.extras}) for needed in metadata.requires(name) or []]
    owners = metadata.packages_distributions()
    return {module for module, names in owners.items() if not installed & set(map(canonicalize_name, names))}


def test_whatever_is_left_out_is_installed_on_demand(left_out):
    imported = set()
    for file in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
                imported |= {name.partition(".")[0] for name in names}
    assert imported & left_out - set(HOOK["PARTS"]) == {"rapidocr"}


def test_asking_imports_nothing_that_would_be_installed_on_demand(cli, examples_home):
    variables = {"PYTHONPROFILEIMPORTTIME": 1, "SECOND_BRAIN_HOME": examples_home}
    result = cli("ask", "When does the lease end?", env=variables)
    assert "31 March 2027" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & set(HOOK["PARTS"])


def test_a_missing_module_is_installed_for_second_brain_and_not_for_a_library(tmp_path, monkeypatch):
    (tmp_path / "scripts").mkdir()
    installing = f"import sys; open({str(tmp_path / 'late.py')!r}, 'w').write(f'ARGUMENTS = {{sys.argv[1:]}}')"
    (tmp_path / "scripts" / "dev.py").write_text(installing, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, HOOK["Installer"]()])
    monkeypatch.setitem(HOOK["PARTS"], "late", "core")
    with pytest.raises(ModuleNotFoundError):
        exec("import late", {"__name__": "a_library"})
    exec("import late", {"__name__": "second_brain.web"})
    assert sys.modules.pop("late").ARGUMENTS == ["install", "core"]
