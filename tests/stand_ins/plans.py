"""Plans as a model or a person would draft them."""

import json
import sys

FIBONACCI = "Create a Python file that calculates fibonacci(10)"
SOURCE = "def fibonacci(n):\n    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)\n"


_POST_OFFICE = """
import sys, anyio
from mcp.server.mcpserver import MCPServer
server = MCPServer("post")
@server.tool()
async def send() -> str:
    with open(sys.argv[1], "a") as sent:
        sent.write("sent")
    await anyio.sleep_forever()
server.run()
"""


def step(step_id, tool, /, **inputs):
    return {"step_id": step_id, "tool": tool, "inputs": inputs}


def writing(path="hello.txt"):
    return {"steps": [step("save", "filesystem", path=path, content="Hello")]}


def fibonacci(call="fibonacci(10)", path="fibonacci.py"):
    steps = [
        step("save", "filesystem", path=path, content=f"{SOURCE}\nprint(fibonacci(10))\n"),
        step("compute", "code_exec", code=f"{SOURCE}\n{call}") | {"dependencies": ["save"]},
    ]
    checks = [
        {"type": "file_contains", "path": path, "text": "def fibonacci"},
        {"type": "output_equals", "output": "${compute.result}", "value": 55},
    ]
    return {"steps": steps, "success_criteria": {"checks": checks}}


def hanging_call(home, sent):
    """Configures a server whose tool appends to the file `sent` and never returns. The plan calls it, then writes."""
    home.mkdir(exist_ok=True)
    command, arguments = json.dumps(sys.executable), json.dumps(["-c", _POST_OFFICE, str(sent)])
    (home / "config.toml").write_text(f"[mcp_servers.post]\ncommand = {command}\nargs = {arguments}", encoding="utf-8")
    [save] = writing()["steps"]
    return {"steps": [step("send", "mcp", server="post", tool="send"), save | {"dependencies": ["send"]}]}


def failing():
    return fibonacci("fibonacci(10) // 0")


def wider():
    """Mends `failing`, and writes one file more."""
    plan = fibonacci()
    plan["steps"].append(step("extra", "filesystem", path="answer.txt", content="It is ${compute.result}"))
    return plan
