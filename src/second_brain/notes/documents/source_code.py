"""Source code that a person wrote, cited by line."""

import re
from dataclasses import replace

from second_brain.notes.decoding import decode
from second_brain.notes.model import Outline, UnreadableFileError
from second_brain.notes.structure import paragraph_blocks

MOST_KILOBYTES = 200
_LONGEST_MEAN_LINE = 200
_GENERATED = re.compile(r"(?im)^\W+.{0,80}(?:@generated|do not edit|auto-?generated|generated (?:automatically|by))")
_CREDENTIAL = re.compile(
    r"\b(?:AKIA[A-Z0-9]{16}|gh[pousr]_\w{30}|github_pat_\w{30}|xox[abp]-[\w-]{20}|sk[-_][\w-]{24}|AIza[\w-]{35})"
    r"|://[^\s:/@]{1,60}:[^\s@/${<%]{4,100}@"
    r"""|(?i:password|passwd|secret|token|(?:api|secret|access)_?key)["']?[ \t]*(?::=|=>|[:=])[ \t]*"""
    r"""["'][^\s"'${<]{6,}["']"""
    r"|(?:PASSWORD|SECRET|TOKEN|_KEY)=[\w+/!@#-]{6,}(?=\s)"
)


def read_source_code(data: bytes) -> Outline:
    if len(data) > MOST_KILOBYTES * 1000:
        raise UnreadableFileError(f"source code larger than the limit of {MOST_KILOBYTES} kB")
    text = decode(data)
    if len(text) > 1000 and len(text) > _LONGEST_MEAN_LINE * (text.count("\n") + 1):
        raise UnreadableFileError("minified code")
    if _GENERATED.search(text[:600]):
        raise UnreadableFileError("generated code")
    if found := _CREDENTIAL.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise UnreadableFileError(f"likely a secret: line {line} holds a password or a key")
    return Outline(text, [replace(block, kind="code") for block in paragraph_blocks(text, 0, len(text))])
