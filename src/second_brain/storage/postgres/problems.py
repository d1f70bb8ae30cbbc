"""The driver's errors in plain words. Its own messages about connections quote the address, so they are never shown."""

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
_OUTAGE = "Postgres cannot be reached. Check that it is running and that database_url is right, then try again."


def explained(error: psycopg.Error) -> StorageError:
    state = error.sqlstate or ""
    if state.startswith(_CONNECTION_STATES) or (not state and not isinstance(error, psycopg.DataError)):
        words = str(error).lower()
        is_about_connection = isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
        otherwise = _OUTAGE if is_about_connection else f"Postgres could not be used ({type(error).__name__})."
        return StorageError(next((cause for sign, cause in _CAUSES.items() if sign in words), otherwise))
    cause = (error.diag.message_primary or str(error)).partition("\n")[0]
    return StorageError(f"Postgres refused: {cause}. Check the user's rights and the server's log.")
