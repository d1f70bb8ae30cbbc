"""Supabase's pooler, as a stand-in that refuses in Postgres's wire protocol with Supavisor's words."""

import socket
import struct
import threading
from contextlib import closing

import psycopg
import pytest

from second_brain import Settings, StorageError
from second_brain.storage.postgres import Postgres
from second_brain.storage.postgres.problems import explained


def refuse(listener, message):
    with listener.accept()[0] as client:
        client.recv(10_000)
        fields = f"SFATAL\0VFATAL\0CXX000\0M{message}\0\0".encode()
        client.sendall(b"E" + struct.pack(">I", len(fields) + 4) + fields)


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("Tenant or user not found", "postgres.PROJECT_REF"),
        ("(ENOTFOUND) tenant/user postgres.secretref not found", "postgres.PROJECT_REF"),
        ("(ENOIDENTIFIER) no tenant identifier provided (external_id or sni_hostname required)", "PROJECT_REF"),
        ("Max client connections reached", "pooler has no connection to spare"),
        ("(EMAXCONN) max client connections reached, limit: 200", "pooler has no connection to spare"),
        ("MaxClientsInSessionMode: max clients reached", "port 6543"),
        ("(EMAXCONNSESSION) max clients reached in session mode", "port 6543"),
        ("(ECIRCUITBREAKER) too many authentication failures", "too many failed logins"),
        ("Circuit breaker open: Unable to establish connection to upstream database", "cannot reach its database"),
        ("Connection failed {:error, :nxdomain} to 'db.secretref.supabase.co':5432", "cannot reach its database"),
        ("(EADDRNOTALLOWED) address not in tenant allow_list: {10, 0, 0, 1}", "network restrictions"),
        ("(ESSLREQUIRED) SSL connection is required for user: postgres", "sslmode=require"),
        ("Wrong password", "refused the user or password"),
    ],
)
def test_a_refusal_is_explained_without_the_address(message, advice):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=(listener, message), daemon=True).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        url = f"postgresql://postgres.secretref:secret@{address}/postgres?sslmode=disable&gssencmode=disable"
        with (
            closing(Postgres(Settings.load(database_url=url))) as database,
            pytest.raises(StorageError, match=advice) as raised,
            database.transaction(),
        ):
            pass
    assert "secret" not in str(raised.value)


def test_a_pool_that_runs_dry_in_mid_session_is_not_blamed_on_the_users_rights():
    error = psycopg.errors.InternalError_("(ECHECKOUTTIMEOUT) unable to check out connection from the pool")
    assert "pooler has no connection to spare" in str(explained(error))
