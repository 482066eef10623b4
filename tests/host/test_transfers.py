"""Depth files to and from a browser that shares no disk with the server, on both canvases."""

import json
from datetime import datetime

import numpy as np
import pytest
import tifffile
from browser import CANVASES, boxes, drop, drop_at, inputs_of, queue, set_widget, use_canvas
from standins import scene

from depth_boost import load_depth

DISTANCE = 3 / scene(0, 90, 120)[1]
# Load Depth into Save Depth, with the widgets' values as 1.0.0 saved them: its upload button had one too.
WORKFLOW = {
    "version": 0.4,
    "last_node_id": 2,
    "last_link_id": 1,
    "links": [[1, 1, 0, 2, 0, "DEPTH_BOOST_DEPTH"]],
    "extra": {"ds": {"scale": 1, "offset": [0, 0]}},
    "nodes": [
        {
            "id": 1,
            "type": "DepthBoostLoadDepth",
            "pos": [200, 180],
            "size": [320, 400],
            "outputs": [{"name": "depth", "type": "DEPTH_BOOST_DEPTH", "links": [1]}],
            "widgets_values": ["old.png", "metric depth", "near is black", 7, "image"],
        },
        {
            "id": 2,
            "type": "DepthBoostSaveDepth",
            "pos": [600, 180],
            "size": [320, 400],
            "inputs": [{"name": "depth", "type": "DEPTH_BOOST_DEPTH", "link": 1}],
            "widgets_values": ["depth", "exr-distance", 1, 10, False],
        },
    ],
}
BUTTON = """() => {
    const node = app.graph.findNodesByType("DepthBoostLoadDepth")[0];
    const button = node.widgets.find((widget) => widget.name === "upload");
    return app.canvasPosToClientPos([node.pos[0] + node.size[0] / 2, node.pos[1] + button.last_y + 10]);
}"""


@pytest.fixture(autouse=True)
def tidy_input(server):
    """Other tests expect an empty input folder."""
    before = set((server.base / "input").iterdir())
    yield
    for path in set((server.base / "input").iterdir()) - before:
        path.unlink()


def wait_for_file(page, name):
    page.wait_for_function("(name) => app.graph.getNodeById(1).widgets[0].value === name", arg=name)


def upload(page, canvas, path):
    with page.expect_file_chooser() as chooser:
        if canvas == "classic":
            page.mouse.click(*page.evaluate(BUTTON))
        else:
            page.get_by_role("button", name="upload a depth file").click()
    assert path.suffix in chooser.value.element.get_attribute("accept").split(",")
    chooser.value.set_files(path)
    wait_for_file(page, path.name)


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    assert started.value.suggested_filename == name
    started.value.save_as(folder / name)
    return folder / name


@pytest.mark.parametrize("canvas", CANVASES)
def test_a_tiff_goes_up_an_exr_comes_down_and_goes_up_again(page, server, tmp_path, canvas):
    use_canvas(page, canvas)
    (tmp_path / "workflow.json").write_text(json.dumps(WORKFLOW))
    drop(page, tmp_path / "workflow.json")
    stored = {"file": "old.png", "kind": "metric depth", "polarity": "near is black", "far_to_near": 7, "channel": ""}
    assert inputs_of(page, "DepthBoostLoadDepth") == stored

    tifffile.imwrite(tmp_path / f"{canvas}.tif", DISTANCE)
    upload(page, canvas, tmp_path / f"{canvas}.tif")
    set_widget(page, "DepthBoostSaveDepth", "filename_prefix", f"%date:yyyy%/é {canvas} %DepthBoostLoadDepth.kind%")
    saved = {}
    for form in ("png", "exr-distance"):
        set_widget(page, "DepthBoostSaveDepth", "format", form)
        queue(page, server)
        saved[form] = download(page, f"é {canvas} metric depth_0000{len(saved) + 1}_.{form[:3]}", tmp_path)
    exr = saved["exr-distance"]
    assert exr.read_bytes() == (server.base / "output" / str(datetime.now().year) / exr.name).read_bytes()
    assert np.allclose(1 / load_depth(exr).values, DISTANCE, rtol=1e-6)
    assert np.allclose(load_depth(saved["png"]).values, load_depth(exr).values, atol=1e-5)
    # No picture is left for the host's own buttons to offer in its place.
    page.wait_for_function("!app.graph.getNodeById(2).imgs?.length")

    box = next(box for box in boxes(page) if box["type"] == "DepthBoostLoadDepth")
    drop_at(page, exr, (box["x"] + box["right"]) / 2, box["y"] + 60)
    wait_for_file(page, exr.name)
    set_widget(page, "DepthBoostSaveDepth", "filename_prefix", canvas)
    queue(page, server)
    again = download(page, f"{canvas}_00001_.exr", tmp_path)
    assert np.allclose(1 / load_depth(again).values, DISTANCE, rtol=1e-6)

    # An undo builds every node anew.
    page.evaluate("app.graph.getNodeById(2).isOld = true; app.extensionManager.command.execute('Comfy.Undo')")
    page.wait_for_function("app.graph.getNodeById(2) && !app.graph.getNodeById(2).isOld")
    page.get_by_role("link", name=again.name).wait_for()
    set_widget(page, "DepthBoostSaveDepth", "filename_prefix", f"undone {canvas}")
    queue(page, server)
    download(page, f"undone {canvas}_00001_.exr", tmp_path)


@pytest.mark.parametrize(("prefix", "expected"), [("", "depth"), ("%date:yyyy%_", "{year}_"), ("x" * 300, "x" * 223)])
def test_a_prompt_from_a_script_gets_a_usable_name_too(graph, prefix, expected):
    depth = graph.add("DepthBoostFromImage", image=graph.give(np.ones((1, 8, 8, 3)))[0])[0]
    key = graph.add("DepthBoostSaveDepth", depth=depth, filename_prefix=f"scripted/{prefix}")
    graph.run()
    name = expected.format(year=datetime.now().year) + "_00001_.png"
    assert graph.outputs[key]["images"] == [{"filename": name, "subfolder": "scripted", "type": "output"}]
    assert (graph.server.base / "output" / "scripted" / name).is_file()
