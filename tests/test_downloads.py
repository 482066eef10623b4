"""Fetching models, and what installing the pack does to its host."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hub import serving
from huggingface_hub import constants

from depth_boost import DepthBoostError
from depth_boost.models.catalogue import MODELS
from depth_boost.models.locate import fetch, find

ROOT = Path(__file__).resolve().parents[1]
PINNED, UNPINNED = MODELS["dpt-large"], MODELS["dpt-beit-large"]


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    with serving(tiny_model) as running:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, running.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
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


@pytest.mark.parametrize("kept", [None, 0, 50_000])
def test_a_half_downloaded_folder_is_not_on_disk(hub, tmp_path, kept):
    weights = shutil.copytree(hub.folder, tmp_path / "dpt-large") / "model.safetensors"
    assert find(PINNED, [tmp_path]) == weights.parent
    weights.unlink() if kept is None else os.truncate(weights, kept)
    hub.status = 404
    with pytest.raises(DepthBoostError, match=r"is half-downloaded in .*on disk: none"):
        fetch(PINNED, [tmp_path])


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if not model.repository])
def test_a_model_that_users_fetch_names_its_publishers_address(hub, tmp_path, name):
    with pytest.raises(DepthBoostError, match=r"from [\w ]+, at https://"):
        fetch(MODELS[name], [tmp_path])


def test_installing_into_a_host_on_numpy_1_replaces_nothing(tmp_path):
    """The host's own packages are empty stand-ins, so that pip need not fetch torch to answer."""
    host = {"numpy": "1.26.4", "opencv_python": "4.10.0.84", "torch": "2.5.1", "torchvision": "0.20.1"}
    host |= {"pillow": "10.4.0", "transformers": "4.50.3", "huggingface_hub": "0.30.2", "av": "16.0.0"}
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", tmp_path])
    site = next(tmp_path.rglob("site-packages"))
    for name, version in host.items():
        (folder := site / f"{name}-{version}.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    command = [sys.executable, "-m", "pip", "--python", tmp_path, "install", "--dry-run", "--quiet", "--report", "-"]
    report = json.loads(subprocess.check_output([*command, "-r", ROOT / "requirements.txt"]))
    added = {item["metadata"]["name"].lower().replace("-", "_") for item in report["install"]}
    assert "einops" in added and not added & set(host) and not any("opencv" in name for name in added)


@pytest.mark.parametrize(("answer", "build"), [("6.1", "cu126"), ("12.0", "cu130"), ("No devices were found", None)])
def test_the_demo_picks_the_cuda_build_for_the_card(tmp_path, monkeypatch, answer, build):
    cuda_index = runpy.run_path(str(ROOT / "scripts" / "environment.py"))["cuda_index"]
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cuda_index() is None
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {answer}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert cuda_index() == (build and f"https://download.pytorch.org/whl/{build}")
