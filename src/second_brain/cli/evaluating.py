"""eval."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from second_brain.cli import options
from second_brain.cli.options import ModeName, open_brain
from second_brain.cli.output import counted, show, show_json

if TYPE_CHECKING:
    from second_brain.contracts import SetScore

_WIDTH = 30
_LISTED_MISTAKES = 5


def evaluate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="JSON, or lines of `question | note`.")],
    notes: options.Notes = None,
    mode: options.Mode = ModeName.CONVERSATION,
    most: Annotated[int | None, typer.Option(help="Ask a fixed sample of this many questions a set.")] = None,
    fit: Annotated[bool, typer.Option("--fit", help="Recalibrate the confidence on these questions.")] = False,
    as_json: options.Json = False,
) -> None:
    """Score a question set, and draw its reliability diagram."""
    with open_brain(notes) as brain:
        evaluation = brain.evaluate(*files, mode=mode.value, most=most, fit=fit)
    if as_json:
        return show_json(evaluation)
    for score in evaluation.sets:
        _show_score(score)
    if evaluation.calibration:
        show(f"Recalibrated; the figures above are from before. To undo it, delete {evaluation.calibration}")


def _show_score(score: "SetScore") -> None:
    show((f"{score.name}: {counted(score.questions, 'question')}", "bold"))
    for name, value in score.figures.items():
        show(f"  {name:26}{value:.3f}")
    if score.reliability:
        show(("\n  confidence  replies  share right (| marks the mean confidence)", "dim"))
    for entry in score.reliability:
        cells = list(("█" * round(entry.right * _WIDTH)).ljust(_WIDTH + 1, "·"))
        cells[round(entry.confidence * _WIDTH)] = "|"
        show(f"  {entry.low:.1f} to {entry.low + 0.1:.1f}  {entry.replies:7}  {''.join(cells)} {entry.right:.2f}")
    if score.mistakes:
        show((f"\n  Handled wrongly ({len(score.mistakes)}; --json lists all):", "dim"))
    for query in score.mistakes[:_LISTED_MISTAKES]:
        show(f"  {query}")
    show("")
