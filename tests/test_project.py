"""The layout, the package and the docs."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import depth_boost

ROOT = Path(__file__).resolve().parents[1]
BELOW = {
    "boost_core": set(),
    "files": {"boost_core"},
    "models": {"boost_core"},
    "evaluation": {"boost_core", "files"},
    "training": {"boost_core", "files", "models"},
    "jobs": {"boost_core", "files", "models"},
    "api": {"boost_core", "files", "models", "jobs"},
    "nodes": {"boost_core", "files", "models", "jobs"},
    "cli": {"boost_core", "files", "models", "evaluation", "training", "jobs", ""},
}
HOST_MODULES = {"comfy", "comfy_api", "folder_paths", "server"}


@pytest.mark.parametrize("layer", BELOW)
def test_imports_run_one_way_and_only_the_adapter_knows_the_host(layer):
    for path in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(path.relative_to(ROOT).parts):
                assert (node.module or "").split(".")[0] in BELOW[layer], path
            elif isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
                name = getattr(node, "module", None) or node.names[0].name
                assert name.split(".")[0] not in HOST_MODULES or path.parent.name == "host", path


def test_the_core_is_a_few_rooms_that_are_entered_by_their_surfaces():
    assert len(list((ROOT / "boost_core").glob("*.py"))) <= 10
    for path in (path for layer in BELOW for path in (ROOT / layer).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                assert target.parent.parent != ROOT / "boost_core" or target.parent == path.parent, (path, node.module)


def test_the_lens_and_the_files_do_not_import_the_planner():
    code = (
        "import sys, depth_boost.boost_core.lens, depth_boost.files.depth.maps; "
        "print('planning' in str(list(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_help_and_refusals_need_neither_torch_nor_pyav(tmp_path):
    code = (
        "import sys; from depth_boost.cli.main import main; main(['run', 'absent.png']); "
        "print('torch' in sys.modules or 'av' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).endswith("False\n")


def test_a_wheel_built_from_the_source_archive_works_outside_the_checkout(tmp_path, tiny_model):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    subprocess.check_call([sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, source])
    (wheel,) = tmp_path.glob(f"depth_boost-{depth_boost.__version__}-*.whl")
    subprocess.check_call([sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", wheel])
    assert {path.name for path in (tmp_path / "site").iterdir() if "." not in path.name} == {"bin", "depth_boost"}
    for layer in BELOW:
        installed, written = (
            {path.name for path in (root / layer).rglob("*.py")} for root in (tmp_path / "site/depth_boost", ROOT)
        )
        assert installed == written
    assert (tmp_path / "site/depth_boost/py.typed").exists()
    command = [tmp_path / "site/bin/depth-boost", "run", "--example", "--model", tiny_model, "--merger", "network"]
    subprocess.check_call(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert (tmp_path / "bird_depth.png").exists()


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert all(getattr(depth_boost, name) and re.search(rf"\b{name}\b", manual) for name in depth_boost.__all__)


def test_links_in_the_docs_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
