import os
import sys
from pathlib import Path

import pytest

from second_brain import Brain, Settings, SettingsError, StorageError


@pytest.fixture
def configure(home):
    def configure(text, encoding="utf-8"):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text, encoding=encoding)

    return configure


def test_arguments_beat_variables_which_beat_the_file(configure, monkeypatch):
    assert Settings.load().threads is None
    configure("threads = 1\nhistory = false")
    assert Settings.load().threads == 1
    monkeypatch.setenv("SECOND_BRAIN_THREADS", "2")
    assert Settings.load().threads == 2
    settings = Settings.load(threads=3)
    assert (settings.threads, settings.history) == (3, False)


def test_an_empty_variable_counts_as_unset(configure, monkeypatch):
    configure("threads = 1")
    monkeypatch.setenv("SECOND_BRAIN_THREADS", "")
    assert Settings.load().threads == 1


def test_a_given_home_beats_the_variable_and_has_a_file_of_its_own(configure, home, tmp_path):
    configure("threads = 1")
    other = Settings.load(tmp_path / "other")
    assert (Settings.load().home, other.home, other.threads) == (home, tmp_path / "other", None)


@pytest.mark.skipif(sys.platform != "linux", reason="XDG folders")
def test_the_default_home_is_in_the_platforms_data_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("SECOND_BRAIN_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert Settings.load().home == tmp_path / "second-brain"


def test_every_home_shares_a_model_cache_outside_it(home, tmp_path):
    cache = Settings.load().model_cache
    assert cache == Settings.load(tmp_path / "other").model_cache
    assert not cache.is_relative_to(home)


def test_a_tilde_is_expanded_and_a_byte_order_mark_ignored(configure):
    configure('inbox = "~/Inbox"', encoding="utf-8-sig")
    assert Settings.load().inbox == (Path.home() / "Inbox").resolve()


def test_relative_paths_in_the_file_start_from_the_home_wherever_the_command_runs(configure, home):
    configure('inbox = "saved"\nembedder = "./models/mine"\nreranker = "owner/name"')
    settings = Settings.load()
    assert (settings.inbox, Path(settings.embedder)) == (home / "saved", home / "models" / "mine")
    assert settings.reranker == "owner/name"


def test_a_relative_model_folder_in_a_variable_starts_from_the_working_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", "./mine")
    assert Path(Settings.load().embedder) == tmp_path / "mine"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("threads = 0", "threads"),
        ('history = "sometimes"', "history"),
        ('date_order = "ymd"', "date_order"),
        ("inbox = 3", "inbox"),
        ('embedder = ""', "embedder"),
        ('embeder = "none"', "embeder"),
        ("threads = ", "line 1"),
    ],
)
def test_a_wrong_file_gets_one_line_naming_it_and_the_cause(configure, text, cause):
    configure(f"{text}\n")
    with pytest.raises(SettingsError, match=rf"^.*config\.toml.*{cause}.*$"):
        Settings.load()


def test_a_wrong_variable_is_named_with_its_value(monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_THREADS", "many")
    with pytest.raises(SettingsError, match=r"SECOND_BRAIN_.*threads.*'many'"):
        Settings.load()


def test_the_token_is_kept_out_of_the_repr():
    assert "sesame" not in repr(Settings.load(mcp_token="sesame"))


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
@pytest.mark.parametrize("existing", [False, True])
def test_the_home_is_readable_by_its_owner_alone(home, existing):
    if existing:
        home.mkdir()
        home.chmod(0o755)
    Brain().close()
    assert home.stat().st_mode & 0o777 == 0o700
    assert (home / "state.db").stat().st_mode & 0o777 == 0o600


def test_a_home_that_is_a_file_is_refused(home):
    home.touch()
    with pytest.raises(StorageError, match="SECOND_BRAIN_HOME"):
        Brain()
