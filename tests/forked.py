"""Real processes that start at once, because they are forked from one that has already imported the slow libraries.

Use `subprocess` where the test is about Python's own start or end: imports, the locale, PYTHON variables, atexit.
"""

import gc
import multiprocessing
import os
import subprocess
import sys

# Nothing here may start a thread, or read a variable that tests set, on import. huggingface_hub reads some.
PRELOADED = [
    "second_brain.brain",
    "second_brain.cli.app",
    "second_brain.mcp_server.protocol",
    "second_brain.tasks.running.durable",
    "psycopg",
    "pydantic_ai.models.openai",
    "openai.resources.chat",
]
BRAIN = "from second_brain.cli import main; main()"

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(PRELOADED)


class Forked:
    """Like `Popen([sys.executable, "-c", code, *arguments])`, with no input. `stdout` and `stderr` are paths."""

    def __init__(self, code, *arguments, env=None, cwd=None, stdout=None, stderr=None):
        self.args = ["-c", *map(str, arguments)]
        variables = os.environ | {name: str(value) for name, value in (env or {}).items()}
        files = {number: path for number, path in {1: stdout, 2: stderr}.items() if path}
        for path in files.values():
            path.write_bytes(b"")
        self._process = _context.Process(target=_run, args=(code, self.args, variables, cwd or os.getcwd(), files))
        self._process.start()
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self._process.pid, number)


def _run(code, arguments, variables, folder, files):
    gc.freeze()  # Searching what was inherited for garbage would copy all of it.
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    for number, path in files.items():
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    sys.argv = arguments
    exec(code, {"__name__": "__main__"})
