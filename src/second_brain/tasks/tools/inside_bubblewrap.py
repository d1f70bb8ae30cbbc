"""The program that runs inside bubblewrap, with the standard library alone: a job in, an outcome out."""

import ast
import datetime
import decimal
import json
import os
import pathlib
import resource
import sys
import traceback
from typing import Any

SCRIPT = "step.py"


def last_value(code: str, names: dict[str, Any]) -> Any:
    module = ast.parse(code, SCRIPT)
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, SCRIPT, "exec"), names)
    return eval(compile(ast.Expression(last.value), SCRIPT, "eval"), names) if isinstance(last, ast.Expr) else None


def plain(value: object) -> object:
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, pathlib.PurePath):
        return str(value)
    raise TypeError(f"The result holds a {type(value).__name__}. End with text, numbers, lists or dicts.")


def main() -> None:
    job = json.load(sys.stdin)
    for name, most in job["limits"].items():
        resource.setrlimit(getattr(resource, name), (most, most))
    os.environ.clear()
    sys.path.append(os.getcwd())
    try:
        result = last_value(job["code"], job["variables"] | {"__name__": "__main__"})
        sys.stdout.flush()
        outcome = json.dumps({"result": result}, default=plain, ensure_ascii=False)
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == SCRIPT]
        place = f"line {lines[-1]}: " if lines else ""
        outcome = json.dumps({"error": f"{place}{type(error).__name__}: {error}"[:2000]})
    with open(job["outcome"], "w", encoding="utf-8", errors="replace") as file:
        file.write(outcome)


if __name__ == "__main__":
    main()
