"""Write docs/web.openapi.json from the page's routes."""

import json
from pathlib import Path

from second_brain.web.app import create_app

if __name__ == "__main__":
    text = json.dumps(create_app().openapi(), indent=2, ensure_ascii=False) + "\n"
    (Path(__file__).resolve().parent.parent / "docs/web.openapi.json").write_text(text, encoding="utf-8", newline="\n")
