import threading
from contextlib import contextmanager


@contextmanager
def serving(server):
    """Run a server of the standard library for the length of a block."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
