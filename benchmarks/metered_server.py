"""`brain`, which on SIGUSR1 prints its CPU seconds so far: in the models, and in all. Linux only."""

import os
import signal
import threading
import time
from pathlib import Path

from measuring import cpu_seconds

from second_brain.cli import main
from second_brain.encoders.network import Network

calls, run = [], Network.run


def metered(*arguments: object) -> object:
    started = time.thread_time()
    try:
        return run(*arguments)
    finally:
        calls.append(time.thread_time() - started)


def report(*_: object) -> None:
    # The threads that Python does not know are ONNX Runtime's.
    known = {str(thread.native_id) for thread in threading.enumerate()}
    others = sum(cpu_seconds(task) for task in Path("/proc/self/task").iterdir() if task.name not in known)
    os.write(1, f"{sum(calls) + others} {time.process_time()}\n".encode())


Network.run = metered
signal.signal(signal.SIGUSR1, report)
main()
