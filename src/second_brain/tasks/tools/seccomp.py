"""A system call filter for what namespaces leave open.

A socket file can be connected to through a read-only mount, and the memory limit counts for one process only.
"""

import errno
import struct

_AUDIT_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
MACHINES = tuple(_AUDIT_ARCHITECTURES)
# Each call's number on each of MACHINES.
_REFUSED = {
    "socket": (41, 198),
    "fork": (57, None),
    "vfork": (58, None),
    "unshare": (272, 97),
    "ptrace": (101, 117),
    "memfd_create": (319, 279),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "io_uring_setup": (425, 425),
}
_CLONE, _SOCKETPAIR, _CLONE3 = (56, 220), (53, 199), 435
_CLONE_THREAD, _SOCKET_TYPE_BITS, _SOCK_STREAM, _X32_CALLS = 0x10000, 0xF, 1, 0x40000000
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000


def filter_for(machine: str) -> bytes:
    """The filter as classic BPF."""
    column = MACHINES.index(machine)
    allow, refuse = _step(_RETURN, _ALLOW), _step(_RETURN, _FAIL | errno.EPERM)

    def allow_only(call: int, argument: int, mask: int, wanted: int) -> bytes:
        test = _step(_LOAD, argument) + _step(_AND, mask) + _step(_IF_EQUAL, wanted, otherwise=1)
        return _step(_IF_EQUAL, call, otherwise=5) + test + allow + refuse

    program = _step(_LOAD, _ARCHITECTURE) + _step(_IF_EQUAL, _AUDIT_ARCHITECTURES[machine], then=1) + refuse
    program += _step(_LOAD, _NUMBER) + _step(_IF_AT_LEAST, _X32_CALLS, otherwise=1) + refuse
    for numbers in _REFUSED.values():
        if (number := numbers[column]) is not None:
            program += _step(_IF_EQUAL, number, otherwise=1) + refuse
    # A filter cannot see clone3's flags. Told that it does not exist, the C library starts threads with clone.
    program += _step(_IF_EQUAL, _CLONE3, otherwise=1) + _step(_RETURN, _FAIL | errno.ENOSYS)
    program += allow_only(_CLONE[column], _FIRST_ARGUMENT, _CLONE_THREAD, _CLONE_THREAD)
    # asyncio needs a pair of streams. A pair of datagram sockets could send to any address.
    program += allow_only(_SOCKETPAIR[column], _SECOND_ARGUMENT, _SOCKET_TYPE_BITS, _SOCK_STREAM)
    return program + allow


def _step(operation: int, value: int, *, then: int = 0, otherwise: int = 0) -> bytes:
    """One instruction. `then` and `otherwise` are how many instructions a test skips."""
    return struct.pack("=HBBI", operation, then, otherwise, value)
