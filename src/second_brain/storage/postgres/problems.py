"""The driver's errors in plain words. Its own messages about connections quote the address, so they are never shown."""

import re

import psycopg

from second_brain.errors import StorageError

_CONNECTION_STATES = ("08", "28", "57P")
_CHECK_URL = "Check database_url."
# Failures to connect carry no SQLSTATE, only words.
_CAUSES = {
    "password": f"Postgres refused the user or password. {_CHECK_URL}",
    "pg_hba.conf": "Postgres does not admit this user from this machine. Check its pg_hba.conf, and sslmode.",
    "does not exist": f"Postgres has no such database or user. {_CHECK_URL}",
    "too many": "Postgres has no connection to spare. Try again, or connect through a pooler.",
    "connection slots": "Postgres has no connection to spare. Try again, or connect through a pooler.",
    "certificate": "Postgres's certificate could not be verified. Check sslmode and sslrootcert in database_url.",
    "does not support ssl": "Postgres does not offer TLS. Check sslmode in database_url.",
    "resolve host": f"Postgres cannot be reached: its host name is unknown. {_CHECK_URL}",
}
_NO_PROJECT = (
    "Supabase's pooler does not know this project or user. The user in database_url must be like "
    "postgres.PROJECT_REF, the host the one in the project's Connect dialog, and the project not paused."
)
_POOLER_FULL = "The pooler has no connection to spare. Try again, or stop some of its other clients."
_POOLER_CUT_OFF = "The pooler cannot reach its database. Check that the project is running, then try again."
# Supavisor's, in its older wording and by its newer codes. They come first: it too speaks of "too many" and passwords.
_POOLER_CAUSES = {
    r"tenant or user not found|\(enotfound\)|\(enoidentifier\)": _NO_PROJECT,
    r"maxclientsinsessionmode|\(emaxconnsession\)": (
        "Supabase's pooler has no session to spare. Use its transaction mode, on port 6543, or raise its pool size."
    ),
    r"max client connections reached|unable to check out": _POOLER_FULL,
    r"(circuit breaker open|\(ecircuitbreaker\)).*authentication": (
        "Supabase's pooler blocks new connections for a while, after too many failed logins. "
        "Check the password in database_url, stop whatever uses an old one, and wait a few minutes."
    ),
    r"circuit breaker open|\(ecircuitbreaker\)|\{:error, :\w+\}": _POOLER_CUT_OFF,
    r"not in tenant allow_list": "Supabase does not admit this machine's address. Check the network restrictions.",
    r"ssl connection is required": "The pooler requires TLS. Add sslmode=require to database_url.",
}
_OUTAGE = "Postgres cannot be reached. Check that it is running and that database_url is right, then try again."


def explained(error: psycopg.Error) -> StorageError:
    state = error.sqlstate or ""
    words = str(error).lower()
    # The pooler also refuses in mid-session, as an internal error. Other errors may quote the person's own text.
    if not state or state.startswith((*_CONNECTION_STATES, "XX000")):
        for sign, cause in _POOLER_CAUSES.items():
            if re.search(sign, words):
                return StorageError(cause)
    if state.startswith(_CONNECTION_STATES) or (not state and not isinstance(error, psycopg.DataError)):
        is_about_connection = isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
        otherwise = _OUTAGE if is_about_connection else f"Postgres could not be used ({type(error).__name__})."
        return StorageError(next((cause for sign, cause in _CAUSES.items() if sign in words), otherwise))
    cause = (error.diag.message_primary or str(error)).partition("\n")[0]
    return StorageError(f"Postgres refused: {cause}. Check the user's rights and the server's log.")
