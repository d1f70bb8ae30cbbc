"""Settings: arguments first, then `SECOND_BRAIN_*` variables, then `config.toml` in the home."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from second_brain.errors import SettingsError, StorageError, describe_problems
from second_brain.home import APP, default_home

__all__ = ["Settings"]

_Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
# A hub name stays as it is. A folder is made absolute, so that it means the same to a background process.
_Model = Annotated[
    str,
    Field(min_length=1),
    AfterValidator(lambda name: os.path.abspath(os.path.expanduser(name)) if name[0] in ".~" else name),
]


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class McpServerSettings(BaseModel):
    """A server that plans may call: a `command` to start, or a `url`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    command: str | None = None
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)


class Settings(BaseModel):
    """Every setting. docs/settings.md explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=())

    home: _Folder
    model_cache: _Folder = Field(default_factory=lambda: platformdirs.user_cache_path(APP, False) / "models")
    embedder: _Model = "auto"
    embedder_url: str | None = Field(None, repr=False)
    embedder_key: str | None = Field(None, repr=False)
    reranker: _Model = "auto"
    reader: _Model = "auto"
    threads: int | None = Field(None, ge=1)
    background: bool = True
    warm_seconds: float = Field(300, ge=0, le=1_000_000)
    history: bool = True
    history_days: int | None = Field(None, ge=1, le=100_000)
    inbox: _Folder | None = None
    follow_links: bool = False
    date_order: Literal["dmy", "mdy"] | None = None
    mcp_token: str | None = Field(None, repr=False)
    model: str | None = None
    base_url: str | None = Field(None, repr=False)
    api_key: str | None = Field(None, repr=False)
    context_tokens: int | None = Field(None, ge=512)
    model_concurrency: int | None = Field(None, ge=1)
    model_timeout: float | None = Field(None, gt=0)
    model_queries: bool = True
    council_interactive: bool = True
    council_cycles: int = Field(10, ge=1)
    council_extended_cycles: int = Field(20, ge=1)
    council_idle_hours: float = Field(168, gt=0, le=1_000_000)
    run_plans: bool = False
    parallel_steps: int = Field(8, ge=1, le=256)
    most_replans: int = Field(2, ge=0)
    subplan_depth: int = Field(2, ge=0)
    sandbox: Literal["monty", "bubblewrap"] = "monty"
    mcp_servers: dict[str, McpServerSettings] = Field(default_factory=dict, repr=False)
    database_url: str | None = Field(None, repr=False)
    space: str = Field("default", min_length=1, max_length=200)
    workers: bool = False
    providers: Annotated[list[Literal["mem0", "graphiti"]], BeforeValidator(_listed)] = Field(default_factory=list)
    provider_timeout: float = Field(10, gt=0)
    mem0: dict[str, Any] = Field(default_factory=dict, repr=False)
    graphiti: dict[str, Any] = Field(default_factory=dict, repr=False)
    otlp_endpoint: str | None = Field(None, repr=False)
    log: Literal["info", "debug"] | None = None

    @classmethod
    def load(cls, home: str | os.PathLike[str] | None = None, **overrides: Any) -> "Settings":
        """Read the settings of a home.

        Raises:
            SettingsError: a setting is unknown or has a wrong value.
        """
        folder = home or default_home()
        file = Path(folder).expanduser() / "config.toml"
        try:
            values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            values = {}
        except (OSError, ValueError) as error:
            raise SettingsError(f"Cannot read {file}: {error}") from error
        values = {name: _anchored(name, value, file.parent) for name, value in values.items()}
        for name in cls.model_fields:
            if value := os.environ.get(f"SECOND_BRAIN_{name.upper()}"):
                values[name] = value
        try:
            return cls.model_validate(values | overrides | {"home": folder})
        except ValidationError as error:
            problems = describe_problems(error.errors())
            raise SettingsError(f"Wrong setting in {file} or a SECOND_BRAIN_ variable: {problems}") from error


def _anchored(name: str, value: object, home: Path) -> object:
    """A relative path in the file starts from the home, wherever the command runs."""
    if not isinstance(value, str):
        return value
    is_path = name in ("inbox", "model_cache") or (name in ("embedder", "reranker", "reader") and value.startswith("."))
    return os.path.abspath(home / os.path.expanduser(value)) if is_path else value


def make_private_folder(folder: Path) -> None:
    """Create a folder that only its owner can read.

    Raises:
        StorageError: it cannot be created.
    """
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise StorageError(f"Cannot use {folder}: {error.strerror}. Check SECOND_BRAIN_HOME.") from error
