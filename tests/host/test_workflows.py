"""The shipped workflows, and their frozen copies from each release, in the real frontend."""

import json
import urllib.request
from itertools import combinations
from pathlib import Path

import pytest
from browser import (
    boxes,
    drop,
    drop_at,
    inputs_of,
    open_from_browser,
    open_template,
    prompt_of,
    queue,
    search,
    set_widget,
    settle,
)
from footage import read_video, write_video
from PIL import Image
from server import ROOT
from standins import scene

SHIPPED = sorted((ROOT / "workflows").glob("*.json"))
# Each holds a workflow as a release saved it, and the prompt that it meant.
FROZEN = sorted((Path(__file__).parent / "frozen").glob("*.json"))
STAGES = ("LoadDepthBackend", "ContextEdges", "ResolutionSearch", "DoubleEstimate", "SelectPatches", "MergePatches")
# Of the results of a 200x300 photo, where they differ.
SIZES = {"controlnet": (768, 432), "controlnet_z_image": (1280, 720), "stereo": (400, 300)}
# Below this zoom the classic canvas draws no text.
LEGIBLE_ZOOM = 8 / 14

# A note's smallest text in screen pixels, whether it all fits, and the darkest of its colours' channels.
NOTE = """() => {
    const notes = document.querySelectorAll(".comfy-markdown, .comfy-markdown-content");
    const note = [...notes].find((each) => each.offsetWidth);
    const styles = [...note.querySelectorAll("h1, h2, h3, p, a, code, li")].map((each) => getComputedStyle(each));
    const last = [...note.querySelectorAll("h1, h2, h3, p, li")].findLast((each) => each.innerText.trim());
    return {
        pixels: Math.min(...styles.map((style) => parseFloat(style.fontSize))) * app.canvas.ds.scale,
        bottom: last.getBoundingClientRect().bottom,
        darkest: Math.min(...styles.flatMap((style) => style.color.match(/[\\d.]+/g).slice(0, 3).map(Number))),
    };
}"""


def meaning(page):
    return {key: {"class_type": node["class_type"], "inputs": node["inputs"]} for key, node in prompt_of(page).items()}


def without_checkpoints(prompt):
    """With a stand-in for each node that needs a checkpoint."""
    keys = {node["class_type"]: key for key, node in prompt.items()}
    for key, node in prompt.items():
        if node["class_type"] == "RemoveBackground":
            prompt[key] = {"class_type": "ImageToMask", "inputs": {"image": node["inputs"]["image"], "channel": "red"}}
        elif node["class_type"] == "DepthBoostHostBackend":
            prompt[key] = {"class_type": "LoadDepthBackend", "inputs": {"model": "stand-in", "precision": "auto"}}
        elif node["class_type"] == "VAEDecode":
            prompt[key] = {"class_type": "ImageInvert", "inputs": {"image": [keys["DepthBoostToImage"], 0]}}
    return prompt


@pytest.fixture
def stand_ins(page):
    def send(route):
        body = route.request.post_data_json
        route.continue_(post_data=json.dumps(body | {"prompt": without_checkpoints(body["prompt"])}))

    page.route("**/api/prompt", send)
    yield
    page.unroute("**/api/prompt", send)


def size_of(path):
    return read_video(path)[0].shape[2:0:-1] if path.suffix == ".mp4" else Image.open(path).size


def photo_templates():
    return [path.stem for path in SHIPPED if "LoadVideo" not in path.read_text()]


def assert_legible(page):
    settle(page)
    found = boxes(page)
    for one, other in combinations(found, 2):
        across, down = (
            min(one[end], other[end]) - max(one[start], other[start])
            for start, end in (("x", "right"), ("y", "bottom"))
        )
        assert min(across, down) <= 0, (one, other)
    # Clear of the host's side bar and of the buttons above.
    assert all(box["x"] > 60 and box["y"] > 90 and box["right"] < 1366 and box["bottom"] < 768 for box in found), found
    note, (frame,) = page.evaluate(NOTE), (box for box in found if box["type"] == "MarkdownNote")
    assert page.evaluate("app.canvas.ds.scale") > LEGIBLE_ZOOM
    assert note["pixels"] >= 8.5 and note["darkest"] > 200 and note["bottom"] < frame["bottom"], note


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


def test_split_into_crops_sends_batches_only_when_it_is_new_or_was_saved_so(page):
    kind, path = "DepthBoostSplitCrops", Path(__file__).parent / "frozen" / "1.0.0_boost_depth_anything_3.json"
    page.evaluate("(graph) => app.loadGraphData(graph)", json.loads(path.read_text())["workflow"])
    assert inputs_of(page, kind)["batch_size"] == 1
    set_widget(page, kind, "batch_size", 8)
    page.evaluate("app.loadGraphData(app.graph.serialize())")
    assert inputs_of(page, kind)["batch_size"] == 8
    new = "(kind) => LiteGraph.createNode(kind).widgets.find((widget) => widget.name === 'batch_size').value"
    assert page.evaluate(new, kind) == 64


def test_every_shipped_workflow_is_frozen():
    frozen = [json.loads(path.read_text())["workflow"] for path in FROZEN]
    assert not [path.name for path in SHIPPED if json.loads(path.read_text()) not in frozen]


@pytest.mark.parametrize("name", photo_templates())
def test_a_template_runs_with_an_empty_input_folder(page, server, stand_ins, name):
    for left in (server.base / "input").glob("*.*"):
        left.unlink()
    open_template(page, name)
    set_widget(page, "DepthBoostParallax", "seconds", 0.1)
    prompt = meaning(page)
    if prompt != without_checkpoints(meaning(page)):
        # The checkpoints are empty files, but the host validates the whole graph first.
        assert not server.call("/prompt", {"prompt": prompt})["node_errors"]
    outputs = queue(page, server)
    assert outputs.keys() >= {key for key, node in prompt.items() if server.schemas[node["class_type"]]["output_node"]}
    assert_legible(page)


def test_the_templates_and_help_pages_are_served(server):
    assert sorted(server.call("/api/workflow_templates")["depth-boost"]) == [path.stem for path in SHIPPED]
    addresses = [f"/api/workflow_templates/depth-boost/{path.stem}.jpg" for path in SHIPPED]
    for address in (*addresses, "/extensions/depth-boost/docs/MergePatches.md"):
        with urllib.request.urlopen(server.url + address) as response:
            assert response.read()


def test_a_saved_png_restores_its_graph(page, server):
    open_template(page, "quick_start")
    set_widget(page, "DepthBoostSaveDepth", "filename_prefix", "restoré 写真")
    before = meaning(page)
    queue(page, server)
    open_template(page, "relief")
    drop(page, server.base / "output" / "restoré 写真_00001_.png")
    assert meaning(page) == before


@pytest.mark.usefixtures("either_canvas")
class TestOnEitherCanvas:
    @pytest.mark.parametrize("name", photo_templates())
    def test_one_drop_puts_a_portrait_through_a_template_and_nothing_overlaps(
        self, page, server, stand_ins, tmp_path, name
    ):
        open_template(page, name)
        set_widget(page, "DepthBoost", "preset", "single")
        set_widget(page, "SelectPatches", "budget", 0)
        Image.fromarray(scene(0, 30, 20)[0]).save(server.base / "temp" / "upright_map.png")
        set_widget(page, "DepthBoostLoadDepth", "file", "upright_map.png [temp]")
        set_widget(page, "DepthBoostParallax", "seconds", 0.1)
        assert_legible(page)
        Image.fromarray(scene(0, 300, 200)[0]).save(tmp_path / "portrait.png")
        (box,) = (box for box in boxes(page) if box["type"] == "DepthBoostPhoto")
        try:
            drop_at(page, tmp_path / "portrait.png", (box["x"] + box["right"]) / 2, (box["y"] + box["bottom"]) / 2)
            # The name is shown as the upload starts, before the server has the file.
            page.wait_for_function(
                "app.graph.nodes.some((node) => node.widgets?.[0]?.value === 'portrait.png' && !node.isUploading)"
            )
            files = [file for output in queue(page, server).values() for file in output.get("images", ())]
            page.wait_for_timeout(300)
            assert_legible(page)
        finally:
            (server.base / "input" / "portrait.png").unlink(missing_ok=True)
        sizes = {size_of(server.base / file["type"] / file["subfolder"] / file["filename"]) for file in files}
        (size,) = sizes
        assert size == pytest.approx(SIZES.get(name, (200, 300)), rel=0.1 * (name == "parallax"))
        kept = [file["filename"].split("_0")[0] for file in files if file["type"] == "output"]
        assert kept and ("matte" in kept or name != "export_for_compositing")

    @pytest.mark.parametrize("name", ["clip", "video", "video_depth_of_field", "video_stereo"])
    def test_an_upright_video_overlaps_nothing(self, page, server, name):
        write_video(path := server.base / "input" / "clip.mp4", [scene(0, 128, 72)[0]] * 2)
        try:
            open_template(page, name)
            queue(page, server)
            page.wait_for_function("[...document.querySelectorAll('video')].filter((v) => v.videoWidth).length > 1")
            assert_legible(page)
        finally:
            path.unlink()

    @pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
    def test_the_template_browser_opens_a_template_large_enough_to_read(self, page, path):
        open_from_browser(page, path.stem)
        assert_legible(page)

    def test_the_node_search_finds_the_stages(self, page, server):
        titles = [server.schemas[name]["display_name"] for name in STAGES]
        open_template(page, "quick_start")
        page.mouse.dblclick(700, 755)
        # The host ranks by a title's start and then its length, so one title cannot lead for "depth" and "depth boost".
        found = {words: search(page, words) for words in ("depth boost", "boost", "depth")}
        page.keyboard.press("Escape")
        assert titles[0] in found["depth boost"][:4] and "Depth Boost" in found["depth"][:2]
        assert set(titles) <= set(found["depth boost"][:35]) & set(found["boost"][:35])
