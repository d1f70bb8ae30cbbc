"""Downloads, against loopback servers and with empty caches. Real processes, since the hub reads variables once."""

import hashlib
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from second_brain.encoders.download import PROBE_SECONDS, REVISIONS
from second_brain.encoders.embedder import ENGLISH_EMBEDDER
from tests.forked import BRAIN, Forked


@pytest.fixture(autouse=True)
def empty_caches(home, tmp_path, write, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("SECOND_BRAIN_MODEL_CACHE", str(tmp_path / "converted"))
    write("Flat.md", "# Flat\n\nThe lease ends on 31 March 2027.\n")
    write("Dal.md", "# Dal\n\nSoften the onions, then add the lentils.\n")


@pytest.fixture
def closed_port():
    """Bound, so that nothing else can take it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def certificate(tmp_path):
    """One file with a key and a self-signed certificate for the loopback address."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    file = tmp_path / "mirror.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mirror -addext subjectAltName=IP:127.0.0.1 -keyout -"
    file.write_bytes(subprocess.run(request.split(), check=True, capture_output=True).stdout)
    return file


@pytest.fixture
def mirror(tiny_model, monkeypatch, request):
    """Serves the tiny model under any name, to direct and to proxied requests. It forwards nothing."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            time.sleep(server.delays.pop() if server.delays else 0)
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            file = tiny_model / name
            body = file.read_bytes() if file.is_file() and revision in server.revisions else b""
            self.send_response(server.failure or (200 if body else 404))
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", "1" * 40 if revision == "main" else revision)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    for name, value in {"EMBEDDER": "acme/tiny", "RERANKER": "none", "READER": "none"}.items():
        monkeypatch.setenv(f"SECOND_BRAIN_{name}", value)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.failure, server.url = [], None, f"http://127.0.0.1:{server.server_port}"
        server.delays, server.revisions = [], ["main"]
        if "certificate" in request.fixturenames:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(request.getfixturevalue("certificate"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_model_comes_from_hf_endpoint_once_for_every_home(forked_cli, notes, mirror, tmp_path):
    first = forked_cli("add", notes, "--json", env={"HF_ENDPOINT": mirror.url})
    assert json.loads(first.stdout)["embedded"] == 2
    assert "/acme/tiny/resolve/main/model.safetensors" in mirror.asked
    mirror.asked.clear()
    second = forked_cli(
        "add", notes, "--json", env={"HF_ENDPOINT": mirror.url, "SECOND_BRAIN_HOME": tmp_path / "other"}
    )
    assert (json.loads(second.stdout)["embedded"], mirror.asked) == (2, [])


@pytest.mark.parametrize("revision", [REVISIONS[ENGLISH_EMBEDDER], "main"])
def test_a_default_model_comes_at_its_pinned_revision_if_the_hub_has_that(forked_cli, notes, mirror, revision):
    mirror.revisions.append(revision)
    result = forked_cli("add", notes, "--json", env={"HF_ENDPOINT": mirror.url, "SECOND_BRAIN_EMBEDDER": "auto"})
    assert json.loads(result.stdout)["embedded"] == 2
    assert mirror.asked[-1] == f"/{ENGLISH_EMBEDDER}/resolve/{revision}/model.safetensors"


def test_a_slow_hub_is_waited_for(forked_cli, notes, mirror):
    mirror.delays = [PROBE_SECONDS + 0.5]
    assert json.loads(forked_cli("add", notes, "--json", env={"HF_ENDPOINT": mirror.url}).stdout)["embedded"] == 2


def test_a_dense_layer_is_downloaded_and_kept_with_the_converted_model(
    forked_cli, notes, mirror, tiny_model, add_modules, closed_port, tmp_path
):
    add_modules(dense=True)
    forked_cli("add", notes, env={"HF_ENDPOINT": mirror.url})
    shutil.rmtree(tmp_path / "hub")
    offline = {"HF_ENDPOINT": closed_port}
    assert json.loads(forked_cli("status", "--json", env=offline).stdout)["embedder"] == "acme/tiny+head"
    assert json.loads(forked_cli("ask", "--json", "lease", env=offline).stdout)["embedded_fraction"] == 1


DIE_BEFORE_THE_WEIGHTS_ARE_MOVED = """
import os, sys
from huggingface_hub import file_download
from second_brain import Brain
move = file_download._chmod_and_move
file_download._chmod_and_move = lambda part, to: os._exit(9) if to.name == sys.argv[2] else move(part, to)
Brain().add(sys.argv[1])
"""


def test_what_a_killed_download_left_goes_with_the_next(forked_cli, notes, mirror, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", mirror.url)
    weights = hashlib.sha256((tiny_model / "model.safetensors").read_bytes()).hexdigest()
    Forked(DIE_BEFORE_THE_WEIGHTS_ARE_MOVED, notes, weights).wait(300)
    assert list(tmp_path.rglob("*.incomplete"))
    assert json.loads(forked_cli("add", notes, "--json").stdout)["embedded"] == 2
    assert list(tmp_path.rglob("*.incomplete")) == []


def test_a_download_goes_through_the_proxy_and_then_serves_without_a_network(
    forked_cli, notes, mirror, closed_port, tmp_path
):
    proxied = forked_cli("add", notes, "--json", env={"HF_ENDPOINT": closed_port, "HTTP_PROXY": mirror.url})
    assert json.loads(proxied.stdout)["embedded"] == 2
    assert f"{closed_port}/acme/tiny/resolve/main/model.safetensors" in mirror.asked
    fresh = {"SECOND_BRAIN_HOME": tmp_path / "other", "SECOND_BRAIN_MODEL_CACHE": tmp_path / "other cache"}
    assert (
        json.loads(forked_cli("add", notes, "--json", env={"HF_ENDPOINT": closed_port, **fresh}).stdout)["embedded"]
        == 2
    )


def test_a_private_certificate_is_refused_until_it_is_trusted(forked_cli, notes, mirror, certificate):
    refused = forked_cli("add", notes, env={"HF_ENDPOINT": mirror.url})
    assert "certificate is not trusted" in refused.stdout
    assert mirror.asked == []
    trusted = forked_cli("add", notes, "--json", env={"HF_ENDPOINT": mirror.url, "SSL_CERT_FILE": certificate})
    assert json.loads(trusted.stdout)["embedded"] == 2


def test_a_name_that_no_hub_could_have_is_not_blamed_on_the_network(forked_cli, notes, mirror):
    result = forked_cli("add", notes, env={"HF_ENDPOINT": mirror.url, "SECOND_BRAIN_EMBEDDER": "my models/a/b"})
    assert "my models/a/b is neither a folder nor a name on the model hub" in result.stdout


@pytest.mark.parametrize(("status", "cause"), [(404, "has no safetensors for acme/tiny"), (503, "cannot be reached")])
def test_a_missing_model_is_told_from_a_failing_hub(forked_cli, notes, mirror, status, cause):
    mirror.failure = status
    result = forked_cli("add", notes, env={"HF_ENDPOINT": mirror.url})
    assert result.returncode == 0
    assert cause in result.stdout
    assert f"HTTP {status}" in result.stdout


@pytest.mark.parametrize("hub", ["closed_port", "silent_port"])
def test_without_models_keyword_search_answers_and_says_that_it_is_alone(notes, hub, request, tmp_path):
    impatient = "from second_brain.encoders import download\ndownload.PROBE_SECONDS, download.SLOW_HUB_SECONDS = 1, 2\n"
    out, err, env = tmp_path / "out", tmp_path / "err", {"HF_ENDPOINT": request.getfixturevalue(hub)}
    arguments = ["ask", "--notes", notes, "--json", "When does the lease end?"]
    status = Forked(impatient + BRAIN, *arguments, env=env, stdout=out, stderr=err).wait(300)
    reply = json.loads(out.read_text(encoding="utf-8"))
    assert (status, reply["calibrated"], reply["embedded_fraction"]) == (0, False, 0)
    assert "31 March 2027" in reply["response_text"]
    assert "keyword search alone" in reply["response_text"].lower()
    assert "Traceback" not in err.read_text(encoding="utf-8")


def test_doctor_names_the_models_that_cannot_be_had(forked_cli, closed_port):
    result = forked_cli("doctor", "--json", env={"HF_ENDPOINT": closed_port})
    failed = {check["name"]: check["advice"] for check in json.loads(result.stdout)["checks"] if not check["ok"]}
    assert (result.returncode, list(failed)) == (1, ["embedder", "reranker", "reader"])
    assert "HF_ENDPOINT" in failed["embedder"]
