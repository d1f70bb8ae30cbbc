"""query and tasks."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from second_brain.cli import options
from second_brain.cli.options import filters_from, open_brain
from second_brain.cli.output import counted, harmless, show, show_json, warn
from second_brain.errors import InvalidInputError

if TYPE_CHECKING:
    from second_brain.contracts import QueryResult

_WIDEST_PADDING = 60


def query(
    sql: Annotated[str | None, typer.Argument(metavar="[SQL]", help="One SQLite SELECT, in quotes.")] = None,
    notes: options.Notes = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV and nothing else.")] = False,
    as_json: options.Json = False,
) -> None:
    """Run SQL on your notes, or with none describe the tables."""
    from second_brain.querying.csv_text import csv_text

    if as_csv and as_json:
        raise InvalidInputError("Give --csv or --json, not both.")
    with open_brain(notes) as brain:
        result = brain.query(sql)
    if as_json:
        return show_json(result)
    if as_csv:
        print(harmless(csv_text(result.columns, result.rows).replace("\r\n", "\n")), end="", flush=True)
    elif sql and sql.strip():
        _show_table(result)
    else:
        for table in result.rows:
            size = counted(int(table["rows"] or 0), "row")
            show((str(table["name"]), "cyan"), (f"  {size}. {table['about']}", "dim"), f"\n  {table['columns']}\n")
    for notice in result.notices:
        warn(notice)


def tasks(
    notes: options.Notes = None,
    overdue: Annotated[bool, typer.Option("--overdue", help="Only those due before today.")] = False,
    done: Annotated[bool, typer.Option("--done", help="Those done, instead of the open ones.")] = False,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Only those due from this day on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Only those due up to this day.")] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only with this tag, or its note's. Repeatable.")
    ] = None,
    folder: options.Folder = None,
    file_type: options.FileType = None,
    where: options.Where = None,
    as_json: options.Json = False,
) -> None:
    """List the open tasks in your notes, by due date."""
    from second_brain.index.paths import as_published

    with open_brain(notes) as brain:
        filters = filters_from(brain, since, until, tags, folder, file_type, where=where)
        result = brain.tasks(overdue=overdue, done=done, filters=filters)
    if as_json:
        return show_json(result)
    for task in result.rows:
        late = not done and task["due"] and str(task["due"]) < str(date.today())
        remarks = ["overdue" if late else "", f"{task['priority']} priority" if task["priority"] else ""]
        remarks += [f"{name} {task[name]}" for name in ("scheduled", "done") if task[name]]
        aside = f" ({', '.join(filter(None, remarks))})" * any(remarks)
        place = f"{'/'.join(as_published(str(task['path'])).parts[-2:])}:{task['line']}"
        show((f"{task['due'] or 'no date':10}", "red" if late else ""), f"  {task['text']}{aside}  ", (place, "cyan"))
    show((counted(len(result.rows), f"{'done' if done else 'overdue' if overdue else 'open'} task"), "dim"))


def _show_table(result: "QueryResult") -> None:
    from rich.cells import cell_len

    columns = []
    for name in result.columns:
        values = [row[name] for row in result.rows]
        cells = [_written(value) for value in (name, *values)]
        width = min(max(map(cell_len, cells)), _WIDEST_PADDING)
        cells.insert(1, "-" * width)
        numbers = not any(isinstance(value, str) for value in values)
        gaps = (" " * (width - cell_len(cell)) for cell in cells)
        columns.append([gap + cell if numbers else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    header, *lines = ("  ".join(line).rstrip() for line in zip(*columns, strict=True))
    show((header, "bold"), "\n", "\n".join(lines), (f"\n{counted(len(result.rows), 'row')}", "dim"))


def _written(value: object) -> str:
    """On one line, and without the noise in a float's last digits."""
    text = f"{value:.15g}" if isinstance(value, float) else "" if value is None else str(value)
    return harmless(" ".join(text.split()))
