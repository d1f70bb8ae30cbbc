import threading
import time
from itertools import count

import pytest

from second_brain.config import Settings
from second_brain.contracts.tasks import PlanEffects, ToolType
from second_brain.llm.chat_model import chat_model_for
from second_brain.tasks.tools.context import StepContext
from second_brain.tasks.tools.toolbox import Toolbox

DEADLINE_SECONDS = 60


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    return folder


@pytest.fixture
def scratch(tmp_path):
    return tmp_path / "scratch"


@pytest.fixture
def outside(tmp_path, workspace):
    """A file beside the workspace, which the links `link.txt` and `door/` inside it lead to."""
    file = tmp_path / "outside" / "diary.txt"
    file.parent.mkdir()
    file.write_text("private words", encoding="utf-8")
    (workspace / "link.txt").symlink_to("../outside/diary.txt")
    (workspace / "door").symlink_to(file.parent)
    return file


@pytest.fixture
def use(request, home, workspace, scratch):
    """Run one step. Everything but an MCP call is agreed to, unless `agreed` says otherwise."""
    numbers = count()

    def brain():
        return request.getfixturevalue("brain")

    def use(tool, inputs, *, agreed=None, settings=None, remember=None, **context):
        loaded = Settings.load(home, **(settings or {}))
        toolbox = Toolbox(
            loaded,
            research=lambda query: brain().chat(query),
            query=lambda sql: brain().query(sql),
            read_note=lambda name, heading: brain().read_note(name, heading),
            model=chat_model_for(loaded),
            council=lambda asked: brain().council(asked, interactive=False, cycles=1),
            remember=remember or (lambda text, title: brain().remember(text, title, generated=True)),
        )
        effects = {"writes": [inputs.get("path", "")], "remembers": True, "uses_model": True, "runs_code": True}
        usual = {"key": f"step/{next(numbers)}", "timeout": DEADLINE_SECONDS, "cancelled": threading.Event()}
        step = StepContext(workspace, scratch, effects=PlanEffects(**effects | (agreed or {})), **usual | context)
        return toolbox.run(ToolType(tool), inputs, step)

    return use


@pytest.fixture
def eventually():
    def eventually(condition):
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return value

    return eventually
