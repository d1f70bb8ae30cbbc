"""The `brain` command: parse, call Brain, render. Nothing heavy is imported until a command runs."""

from second_brain.cli.app import main

__all__ = ["main"]
