"""Commands whose arguments are a person's words, which may start with a hyphen."""

import re
from itertools import pairwise
from typing import Any

from typer.core import TyperCommand, TyperOption

_OPTION = re.compile(r"(--?[A-Za-z][\w-]*)(=.*)?", re.DOTALL)


class FreeTextCommand(TyperCommand):
    """Takes "-5 degrees" or "--force, what for?" as text, while a mistyped option is still an error."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        valued = {name for p in self.params if isinstance(p, TyperOption) and not p.is_flag for name in p.opts}
        options: list[str] = []
        words: list[str] = []
        remaining = iter(args)
        for argument in remaining:
            if argument == "--":
                words += remaining
            elif argument in valued:
                if (value := next(remaining, None)) is None:
                    return super().parse_args(ctx, [argument])  # which says that the value is missing
                options += [argument, value]
            elif (match := _OPTION.fullmatch(argument)) and (not match[2] or match[1] in valued):
                options.append(argument)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*options, "--", *words])


class SearchCommand(FreeTextCommand):
    """Lets `--exact` stand last or before another option, where it gets an empty phrase."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        known = {"--", *(name for p in self.params if isinstance(p, TyperOption) for name in p.opts)}
        filled = [
            "--exact=" if argument == "--exact" and following.partition("=")[0] in known else argument
            for argument, following in pairwise([*args[:end], "--"])
        ]
        return super().parse_args(ctx, [*filled, *args[end:]])
