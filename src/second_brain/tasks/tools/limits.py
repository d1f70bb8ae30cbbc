"""What the sandboxes allow."""

WORKSPACE = "/workspace"
MOST_MEMORY = 512 * 2**20
MONTY_MODULES = (
    "asyncio base64 binascii bisect collections colorsys copy csv dataclasses datetime decimal fnmatch functools "
    "hashlib itertools json keyword math os pathlib posixpath random re stat statistics sys time tomllib typing "
    "unicodedata"
).split()
