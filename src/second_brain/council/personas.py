"""Who can sit on the council: the shipped persona files, and the person's own on top of them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from second_brain.contracts.council import Participant
from second_brain.council.cues import phrase_pattern, plain
from second_brain.council.request_types import REQUEST_TYPES
from second_brain.errors import SettingsError, describe_problems

_SHIPPED = Path(__file__).with_name("persona_files")


def _known_type(name: str) -> str:
    if name not in REQUEST_TYPES:
        raise ValueError(f"not a request type; choose from {', '.join(sorted(REQUEST_TYPES))}")
    return name


def _compiles(expression: str) -> str:
    try:
        phrase_pattern(expression)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error.msg}") from None
    return expression


def _is_a_name(name: str) -> str:
    if not plain(name) or not name.isprintable() or len(name) > 60:
        raise ValueError("a name is one line of at most 60 characters, with a letter in it")
    return name


_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Name = Annotated[_Words, AfterValidator(_is_a_name)]
_TypeName = Annotated[str, AfterValidator(_known_type)]
_Expression = Annotated[_Words, AfterValidator(_compiles)]


class Need(BaseModel):
    """Something that a persona must know, with the question that asks for it."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    id: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    text: _Words
    why: _Words
    if_skipped: str = ""
    """Older persona files have it. It is not used, since a skipped question is not known."""
    options: list[_Words] = []
    request_types: list[_TypeName] = []
    when: list[_Words] = []
    answered_by: _Expression | None = None
    look_up: _Words | None = None
    note_says: _Expression | None = None


@cache
def shipped_needs() -> list[Need]:
    """In the order that they are asked."""
    return [Need(**table) for table in _read(Path(__file__).with_name("needs.toml"))["questions"]]


class Persona(BaseModel):
    """`sits_on` and `cues` seat it. It must know the shipped `needs` that it names, and its own `questions`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    name: _Name
    remit: _Words
    voice: _Words
    model: _Words | None = None
    aliases: list[_Name] = []
    sits_on: list[_TypeName] = []
    cues: list[_Words] = []
    needs: list[str] = []
    questions: list[Need] = []

    @model_validator(mode="after")
    def _needs_exist(self) -> Self:
        known = {need.id for need in shipped_needs()}
        for name in self.needs:
            if name not in known and all(name != own.id for own in self.questions):
                raise ValueError(f"needs: there is no question {name!r}; choose from {', '.join(sorted(known))}")
        return self

    @property
    def participant(self) -> Participant:
        return Participant(name=self.name, remit=self.remit, voice=self.voice, model=self.model)

    @property
    def must_know(self) -> list[Need]:
        """Every wording of every question, the most pressing first."""
        return self.questions + [need for name in self.needs for need in shipped_needs() if need.id == name]


def load_personas(folder: Path) -> list[Persona]:
    """The shipped personas, with the files in `folder` adding to them or overriding them key by key.

    Raises:
        SettingsError: a file cannot be read, or one of its keys is wrong.
    """
    personas: dict[str, Persona] = {}
    for directory in (_SHIPPED, folder):
        defined_in: dict[str, Path] = {}
        for file in _files_in(directory):
            values = _read(file)
            key = plain(str(values.setdefault("name", re.sub("[-_]", " ", file.stem).title())))
            if key in defined_in:
                raise SettingsError(f"{file}: name: {values['name']!r} is also defined in {defined_in[key].name}")
            defined_in[key] = file
            if key in personas:
                values = personas[key].model_dump() | values | {"name": personas[key].name}
            try:
                personas[key] = Persona.model_validate(values)
            except ValidationError as error:
                raise SettingsError(f"{file}: {describe_problems(error.errors())}") from None
    return list(personas.values())


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if file.suffix == ".toml" and not file.name.startswith("."))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise SettingsError(f"Cannot read the persona folder {folder}: {error.strerror}") from error


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {file}: {error}") from error
