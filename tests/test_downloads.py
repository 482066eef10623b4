"""Fetching models."""

import os
import shutil
import ssl
from pathlib import Path

import pytest
from hub import serving
from huggingface_hub import close_session, constants

from depth_boost import DepthBoostError
from depth_boost.models.catalogue import MODELS
from depth_boost.models.locate import fetch, find

ROOT = Path(__file__).resolve().parents[1]
PINNED, UNPINNED = MODELS["dpt-large"], MODELS["dpt-beit-large"]


def use(hub, tmp_path, monkeypatch):
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    with serving(tiny_model) as running:
        use(running, tmp_path, monkeypatch)
        yield running


def is_the_model(folder, hub):
    return (folder / "model.safetensors").read_bytes() == (hub.folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize("model", [PINNED, UNPINNED], ids=["pinned", "unpinned"])
def test_a_download_outlasts_broken_connections_and_is_found_afterwards(hub, tmp_path, model):
    hub.limit = 100_000
    folder = fetch(model, [tmp_path])
    assert is_the_model(folder, hub) and find(model, [tmp_path]) == folder and len(hub.requests) > 2
    assert all(f"/{model.revision or 'c' * 40}/" in path for path, _ in hub.requests)


def test_a_stalled_download_is_cancelled_is_not_on_disk_and_resumes(hub, tmp_path):
    def cancel(done, total, speed):
        if done:
            assert done < total and speed > 0
            raise KeyboardInterrupt

    hub.limit, hub.stalls = 100_000, True
    with pytest.raises(KeyboardInterrupt):
        fetch(PINNED, [tmp_path], cancel)
    assert find(PINNED, [tmp_path]) is None
    hub.limit, hub.stalls = None, False
    assert is_the_model(fetch(PINNED, [tmp_path]), hub) and hub.requests[1][1] > 0


def test_failures_give_their_cause_and_damage_is_not_kept(hub, tmp_path):
    hub.status = 403
    with pytest.raises(DepthBoostError, match=r"refused access: error 403.*HTTPS_PROXY.*HF_ENDPOINT"):
        fetch(PINNED, [tmp_path])
    hub.status, hub.alter = None, lambda content: content[::-1]
    with pytest.raises(DepthBoostError, match="arrived damaged"):
        fetch(PINNED, [tmp_path])
    hub.alter = bytes
    assert is_the_model(fetch(PINNED, [tmp_path]), hub)


def test_a_busy_server_is_waited_for(hub, tmp_path):
    hub.busy += ["HEAD", "GET"]
    assert is_the_model(fetch(PINNED, [tmp_path]), hub) and not hub.busy


def test_a_mirror_need_state_neither_a_length_nor_a_checksum(hub, tmp_path):
    hub.headers = {"Content-Length": None, "ETag": None, "X-Repo-Commit": None}
    folder = fetch(UNPINNED, [tmp_path])
    assert is_the_model(folder, hub) and find(UNPINNED, [tmp_path]) == folder


@pytest.mark.parametrize(("kind", "words"), [("text/html; charset=utf-8", "login page"), (None, "arrived damaged")])
def test_a_login_page_is_not_saved_as_the_model(hub, tmp_path, kind, words):
    hub.headers, hub.alter = {"Content-Length": None, "ETag": None, "Content-Type": kind}, lambda _: b"<html>Log in"
    with pytest.raises(DepthBoostError, match=words):
        fetch(PINNED, [tmp_path])
    hub.headers, hub.alter = {}, bytes
    assert is_the_model(fetch(PINNED, [tmp_path]), hub)


def test_a_corrupt_configuration_is_fetched_again_without_the_weights(hub, tmp_path):
    configuration = fetch(PINNED, [tmp_path]) / "config.json"
    configuration.write_text("<html>")
    assert find(PINNED, [tmp_path]) is None
    fetch(PINNED, [tmp_path])
    assert configuration.read_bytes() == (hub.folder / "config.json").read_bytes() and len(hub.requests) == 3


def test_a_file_that_had_all_arrived_is_not_fetched_again(hub, tmp_path):
    weights = fetch(PINNED, [tmp_path]) / "model.safetensors"
    weights.rename(weights.parents[2] / "blobs" / f"{PINNED.revision}-model.safetensors.incomplete")
    assert is_the_model(fetch(PINNED, [tmp_path]), hub) and hub.requests[-1][1] == weights.stat().st_size


def test_the_hubs_own_session_carries_the_transfer_with_the_certificates_that_it_trusts(
    tiny_model, tmp_path, monkeypatch
):
    import trustme

    company, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    company.issue_cert("127.0.0.1").configure_cert(tls)
    company.cert_pem.write_to_path(tmp_path / "company.pem")
    with serving(tiny_model, tls) as hub:
        use(hub, tmp_path, monkeypatch)
        with pytest.raises(DepthBoostError, match="SSL_CERT_FILE"):
            fetch(PINNED, [tmp_path])
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
        close_session()
        try:
            assert is_the_model(fetch(PINNED, [tmp_path]), hub)
        finally:
            close_session()


@pytest.mark.parametrize("kept", [None, 0, 50_000])
def test_a_half_downloaded_folder_is_not_on_disk(hub, tmp_path, kept):
    weights = shutil.copytree(hub.folder, tmp_path / "dpt-large") / "model.safetensors"
    assert find(PINNED, [tmp_path]) == weights.parent
    weights.unlink() if kept is None else os.truncate(weights, kept)
    hub.status = 404
    with pytest.raises(DepthBoostError, match=r"on disk: none.*is half-downloaded in "):
        fetch(PINNED, [tmp_path])


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if not model.repository])
def test_a_model_that_users_fetch_names_its_publishers_address(hub, tmp_path, name):
    with pytest.raises(DepthBoostError, match=r"from [\w ]+, at https://"):
        fetch(MODELS[name], [tmp_path])
