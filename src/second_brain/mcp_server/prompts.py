"""The prompts that a host offers as commands. Each docstring is shown in its menu."""

from pathlib import Path
from string import Template
from typing import Annotated

from pydantic import Field


def ask(question: Annotated[str, Field(description="What you want to know.")]) -> str:
    """Answer a question from your notes, with sources."""
    return _filled("ask", question=question)


def council(request: Annotated[str, Field(description="What you have to decide.")]) -> str:
    """Have a council of personas debate a decision, citing your notes."""
    return _filled("council", request=request)


def plan(goal: Annotated[str, Field(description="What you want done.")]) -> str:
    """Turn a goal into steps, and run them once you approve."""
    return _filled("plan", goal=goal)


def _filled(name: str, **words: str) -> str:
    text = (Path(__file__).with_name("prompt_files") / f"{name}.md").read_text(encoding="utf-8")
    return Template(text.strip()).substitute(words)
