"""Short ways to write plans and to run them."""

import time

DEADLINE = 60
SEND = {"step_id": "send", "tool": "mcp", "inputs": {"server": "post", "tool": "send", "arguments": {}}}


def step(step_id, tool, after=(), timeout=300, expect=None, **inputs):
    fields = {"dependencies": list(after), "timeout": timeout, "expected_output": expect or {}}
    return {"step_id": step_id, "tool": tool, "inputs": inputs, **fields}


def code(step_id, source, **more):
    return step(step_id, "code_exec", code=source, **more)


def save(step_id, path, content="x", **more):
    return step(step_id, "filesystem", path=path, content=content, **more)


def append(step_id, path, content, **more):
    return save(step_id, path, content, action="append", **more)


def gated(step_id, **more):
    return step(step_id, "write", instruction=step_id, **more)


def each(items, repeated, **more):
    return repeated | {"for_each": items, **more}


def plan(*steps, **criteria):
    return {"steps": list(steps), "success_criteria": criteria}


def approved(brain, draft, **options):
    proposed = brain.propose_run(draft, **options)
    return brain.approve_run(proposed.run_id, proposed.fingerprint).run_id


def ran(brain, draft, host=False, **options):
    return brain.run(approved(brain, draft, **options), host=host)


def statuses(report):
    return {name: one.status for name, one in report.steps.items()}


def item_statuses(report, step_id):
    return [item.status for item in report.steps[step_id].items or ()]


def until(condition):
    deadline = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def files_holding(folder, text):
    return [file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]
