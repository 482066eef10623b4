"""What installing the pack does to its host, and what the README's commands install."""

import json
import os
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def requirements(name):
    return [Requirement(line) for line in (ROOT / name).read_text().splitlines() if not line.startswith("#")]


def test_the_registry_gives_a_host_what_the_manager_does():
    assert list(map(Requirement, PROJECT["dependencies"])) == requirements("requirements.txt")
    assert not any("opencv" in each or "heif" in each for each in PROJECT["dependencies"])


def test_training_without_opencv_names_the_extra(tmp_path):
    program = "import sys; sys.modules['cv2'] = None; from depth_boost.cli.main import main; sys.exit(main())"
    arguments = "train", ROOT / "assets", "-o", tmp_path
    result = subprocess.run([sys.executable, "-P", "-c", program, *arguments], capture_output=True, text=True)
    assert result.returncode == 1 and "`command` extra" in result.stderr


def test_every_requirement_but_torch_is_pinned_to_a_version_that_it_allows():
    pins = [each for each in requirements("constraints.txt") if not each.marker or each.marker.evaluate()]
    versions = {canonicalize_name(each.name): next(iter(each.specifier)).version for each in pins}
    for each in (*requirements("requirements.txt"), *map(Requirement, PROJECT["optional-dependencies"]["command"])):
        if each.name.startswith("torch"):
            assert each.name not in versions and not each.specifier
        elif not each.marker or each.marker.evaluate():
            assert versions[canonicalize_name(each.name)] in each.specifier


def test_installing_into_a_host_with_older_packages_replaces_nothing(tmp_path):
    """The host's own packages are empty stand-ins, so that pip need not fetch torch to answer."""
    host = {"numpy": "2.3.2", "opencv_python": "4.13.0.90", "torch": "2.9.0", "torchvision": "0.24.0"}
    host |= {"pillow": "12.0.0", "transformers": "5.0.0", "huggingface_hub": "1.3.0", "av": "17.0.0"}
    host |= {"scipy": "1.16.1"}
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", tmp_path])
    site = next(tmp_path.rglob("site-packages"))
    for name, version in host.items():
        (folder := site / f"{name}-{version}.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    command = [sys.executable, "-m", "pip", "--python", tmp_path, "install", "--dry-run", "--quiet", "--report"]
    subprocess.check_call([*command, tmp_path / "report.json", "-r", ROOT / "requirements.txt"])
    report = json.loads((tmp_path / "report.json").read_bytes())
    added = {item["metadata"]["name"].lower().replace("-", "_") for item in report["install"]}
    assert "einops" in added and not added & set(host) and not any("opencv" in name for name in added)


@pytest.mark.parametrize(("answer", "build"), [("6.1", "cu126"), ("12.0", "cu130"), ("No devices were found", None)])
def test_the_demo_picks_the_cuda_build_for_the_card(tmp_path, monkeypatch, answer, build):
    cuda_index = runpy.run_path(str(ROOT / "scripts" / "environment.py"))["cuda_index"]
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cuda_index() is None
    name, start = ("nvidia-smi.bat", "@echo off") if os.name == "nt" else ("nvidia-smi", "#!/bin/sh")
    (tmp_path / name).write_text(f"{start}\necho {answer}\n")
    (tmp_path / name).chmod(0o755)
    assert cuda_index() == (build and f"https://download.pytorch.org/whl/{build}")
