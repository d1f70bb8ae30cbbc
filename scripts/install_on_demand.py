"""Installs the rest of Second Brain's packages when it first imports one. dev.py copies this into .venv."""

import os
import sys

# The dependencies that the first set-up leaves out, each with the modules of it that Second Brain imports.
NOT_FOR_ASKING = {
    "dbos": ["dbos", "psycopg", "sqlalchemy"],
    "fastapi": ["fastapi", "starlette"],
    "genai-prices": ["genai_prices"],
    "jsonschema": ["jsonschema"],
    "mcp": ["mcp", "mcp_types"],
    "pydantic-ai-slim": ["anthropic", "openai", "opentelemetry", "pydantic_ai"],
    "pydantic-monty": ["pydantic_monty"],
    "referencing": ["referencing"],
    "uvicorn": ["uvicorn"],
    "watchfiles": ["watchfiles"],
}
# OCR is not among the extras here, because it is used wherever it is installed.
PARTS = {
    **{module: "core" for modules in NOT_FOR_ASKING.values() for module in modules},
    "graphiti_core": "graphiti",
    "mem0": "mem0",
    "opentelemetry.exporter": "otel",
    "opentelemetry.sdk": "otel",
    "voyageai": "voyage",
}


class Installer:
    """The last of Python's finders, so it is asked only for a module that is missing."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in PARTS or not _is_wanted_by_second_brain():
            return None
        import subprocess
        from importlib import invalidate_caches
        from importlib.machinery import PathFinder

        from filelock import FileLock

        command = [sys.executable, os.path.join(os.path.dirname(sys.prefix), "scripts", "dev.py"), "install"]
        # Standard input and output may be an MCP host's.
        with FileLock(os.path.join(sys.prefix, "installing.lock")):
            subprocess.call([*command, PARTS[name]], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        invalidate_caches()
        return PathFinder.find_spec(name, path)


def _is_wanted_by_second_brain() -> bool:
    """A library may only be trying whether the module is there."""
    frame = sys._getframe(2)
    while frame.f_back and "importlib" in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    return frame.f_globals.get("__name__", "").startswith("second_brain.")


def begin() -> None:
    sys.meta_path.append(Installer())
