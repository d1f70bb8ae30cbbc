"""Write docs/council-v1.openapi.json from the council's models. With --check, only say whether it is current."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from second_brain.contracts import ConversationSession, CouncilRequest, CouncilResponse
from second_brain.council.clarification import QuestionDraft
from second_brain.council.drafts import ConclusionDraft, StanceDraft

VERSION = CouncilResponse.model_fields["schema_version"].default
FILE = Path(__file__).resolve().parent.parent / "docs" / f"council-{VERSION}.openapi.json"
REFERENCE = "#/components/schemas/{model}"
DESCRIPTION = (
    "The path stands for the MCP tool of that name, and is not an HTTP route: the body is the tool's arguments, and "
    "the response its structured content. `council_consult` is the same call with `interactive` false and `cycles` 1. "
    "Each of `turns` is a StanceDraft, or for the chair a ConclusionDraft, with its brief's id added as `brief`. "
    "ConversationSession is a council's stored record."
)


def content(model: type) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": REFERENCE.format(model=model.__name__)}}}


def document() -> dict[str, Any]:
    models = (CouncilRequest, CouncilResponse, ConversationSession, StanceDraft, ConclusionDraft, QuestionDraft)
    _, schemas = models_json_schema([(model, "validation") for model in models], ref_template=REFERENCE)
    refusal = {"text/plain": {"schema": {"type": "string"}}}
    operation = {
        "operationId": "council_discuss",
        "summary": "Begin a council, or go on with one.",
        "requestBody": {"required": True, "content": content(CouncilRequest)},
        "responses": {
            "200": {"description": "The council as it now stands.", "content": content(CouncilResponse)},
            "default": {"description": "A tool error: one line that names the cause.", "content": refusal},
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Second Brain council", "version": VERSION, "description": DESCRIPTION},
        "paths": {"/council_discuss": {"post": operation}},
        "components": {"schemas": schemas["$defs"]},
    }


def main() -> None:
    text = json.dumps(document(), indent=2, ensure_ascii=False) + "\n"
    if sys.argv[1:] != ["--check"]:
        FILE.write_text(text, encoding="utf-8", newline="\n")
    elif FILE.read_text(encoding="utf-8") != text:
        sys.exit(f"docs/{FILE.name} is out of date. Run: python scripts/council_openapi.py")


if __name__ == "__main__":
    main()
