"""The shipped workflows, and their frozen copies from each release, in the real frontend."""

import json
import urllib.request
from pathlib import Path

import pytest
from browser import drop, frontend, prompt_of, queue, set_widget
from server import ROOT

SHIPPED = sorted((ROOT / "workflows").glob("*.json"))
# Each holds a workflow as a release saved it, and the prompt that it meant.
FROZEN = sorted((Path(__file__).parent / "frozen").glob("*.json"))


@pytest.fixture(scope="module")
def page(server):
    with frontend(server) as opened:
        yield opened


def meaning(page):
    return {key: {"class_type": node["class_type"], "inputs": node["inputs"]} for key, node in prompt_of(page).items()}


def open_on_the_stand_in(page, path):
    drop(page, path)
    set_widget(page, "LoadDepthBackend", "model", "stand-in")


@pytest.mark.parametrize("path", FROZEN, ids=lambda path: path.stem)
def test_a_saved_workflow_opens_with_every_node_link_and_value(page, tmp_path, path):
    frozen = json.loads(path.read_text())
    # With the line ends that Windows gives it.
    (tmp_path / path.name).write_text(json.dumps(frozen["workflow"], indent=1), newline="\r\n")
    drop(page, tmp_path / path.name)
    opened = meaning(page)
    assert opened.keys() == frozen["prompt"].keys()
    for key, node in frozen["prompt"].items():
        assert opened[key]["class_type"] == node["class_type"]
        assert {name: opened[key]["inputs"].get(name) for name in node["inputs"]} == node["inputs"]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_workflow_is_frozen_and_runs_with_an_empty_input_folder(page, server, path):
    assert json.loads(path.read_text()) in [json.loads(each.read_text())["workflow"] for each in FROZEN]
    assert not list((server.base / "input").glob("*.*"))
    open_on_the_stand_in(page, path)
    if path.stem not in ("controlnet", "boost_depth_anything_3"):
        outputs = queue(page, server)
        assert outputs.keys() >= {
            key for key, node in meaning(page).items() if server.schemas[node["class_type"]]["output_node"]
        }
        return
    # These need checkpoints: the host validates the whole graph, and then our part of it runs.
    prompt = meaning(page)
    queued = server.call("/prompt", {"prompt": prompt})
    assert not queued["node_errors"]
    keys = {node["class_type"]: key for key, node in prompt.items()}
    if path.stem == "controlnet":
        del prompt[keys["SaveImage"]]
    else:
        inputs = {"image": prompt[keys["DA3Inference"]]["inputs"]["image"], "network": "brightness", "invert": True}
        prompt[keys["DA3Render"]] = {"class_type": "TestForeignDepth", "inputs": inputs}
    assert any("images" in output for output in server.run(prompt).values())


def test_the_templates_and_help_pages_are_served(server):
    assert sorted(server.call("/api/workflow_templates")["depth-boost"]) == [path.stem for path in SHIPPED]
    addresses = [f"/api/workflow_templates/depth-boost/{path.stem}.jpg" for path in SHIPPED]
    for address in (*addresses, "/extensions/depth-boost/docs/MergePatches.md"):
        with urllib.request.urlopen(server.url + address) as response:
            assert response.read()


def test_a_saved_png_restores_its_graph(page, server):
    open_on_the_stand_in(page, ROOT / "workflows" / "quick_start.json")
    set_widget(page, "DepthBoostSaveDepth", "filename_prefix", "restoré 写真")
    before = meaning(page)
    queue(page, server)
    drop(page, ROOT / "workflows" / "clip.json")
    drop(page, server.base / "output" / "restoré 写真_00001_.png")
    assert meaning(page) == before


def test_clicking_the_preview_sets_the_focus(page, server):
    open_on_the_stand_in(page, ROOT / "workflows" / "depth_of_field.json")
    set_widget(page, "DepthBoostDepthOfField", "focus_by", "value")
    queue(page, server)
    picture = page.locator(".depth-boost-focus image")
    picture.wait_for()
    box = picture.bounding_box()
    assert box["width"] / box["height"] == pytest.approx(16 / 9, rel=0.02)
    page.mouse.click(box["x"] + 0.75 * box["width"], box["y"] + 0.2 * box["height"])
    (inputs,) = (node["inputs"] for node in meaning(page).values() if node["class_type"] == "DepthBoostDepthOfField")
    assert inputs["focus_by"] == "point" and "focus_preview" not in inputs
    assert (inputs["focus_x"], inputs["focus_y"]) == pytest.approx((0.75, 0.2), abs=0.01)
