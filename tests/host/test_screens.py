"""What the graph shows is what it does, in Chromium, on both canvases; and the blueprints and apps."""

import json

import numpy as np
import pytest
from browser import boxes, drop_at, inputs_of, open_from_browser, open_template, prompt_of, queue, set_widget, settle
from footage import panning, read_video, write_video
from PIL import Image
from portraits import write_heic
from server import ROOT, Graph, Refused
from standins import scene

BLUEPRINTS = sorted(path.stem for path in (ROOT / "subgraphs").glob("*.json"))
MASK_BUTTON = ":is(button, li):has(.icon-\\[comfy--mask\\]):visible"
# A node's text, and the box that clips it.
TEXT = """(span) => {
    const [text, box] = [span, span.closest(".dom-widget, .lg-node")].map((each) => each.getBoundingClientRect());
    return [box.bottom - text.bottom, getComputedStyle(span).wordBreak];
}"""


def box_of(page, kind):
    return next(box for box in boxes(page) if box["type"] == kind)


@pytest.mark.usefixtures("either_canvas")
class TestOnEitherCanvas:
    def test_load_photo_offers_no_mask_editor(self, page):
        open_template(page, "quick_start")
        page.wait_for_function("app.graph.findNodesByType('DepthBoostPhoto')[0].imgs?.length")
        box = box_of(page, "DepthBoostPhoto")
        page.evaluate("app.canvas.selectItems(app.graph.findNodesByType('DepthBoostPhoto'))")
        page.get_by_test_id("selection-toolbox").wait_for()
        page.mouse.move(box["x"] + 100, box["bottom"] - 90)
        page.wait_for_timeout(400)
        assert not page.locator(MASK_BUTTON).count() and not page.get_by_label("Edit or mask image").is_visible()
        page.mouse.click(box["x"] + 120, box["y"] + 10, button="right")
        page.get_by_text("Open Image").first.wait_for()
        assert not page.locator(":is(li, .litemenu-entry):visible", has_text="Mask").count()
        page.keyboard.press("Escape")
        page.mouse.click(700, 755)

    def test_a_heic_gets_a_preview_and_load_depth_states_its_own_size(self, page, server):
        write_heic(server.base / "temp" / "phone.heic")
        Image.fromarray(scene(0, 1200, 1600)[0]).save(server.base / "temp" / "large_map.png")
        open_template(page, "boost_your_own_map")
        set_widget(page, "DepthBoost", "preset", "single")
        set_widget(page, "DepthBoostPhoto", "photo", "phone.heic [temp]")
        set_widget(page, "DepthBoostLoadDepth", "file", "large_map.png [temp]")
        assert prompt_of(page)[inputs_of(page, "DepthBoost")["base"][0]]["class_type"] == "DepthBoostLoadDepth"
        queue(page, server)
        page.locator("depth-boost-files", has_text="1600x1200").wait_for()
        page.wait_for_function("app.graph.findNodesByType('DepthBoostPhoto')[0].imgs?.[0].naturalWidth === 480")

    def test_a_second_video_replaces_the_first_and_an_odd_size_is_taken(self, page, server, tmp_path):
        first = write_video(server.base / "input" / "clip.mp4", panning(2))
        second = write_video(tmp_path / "second.mp4", panning(2, size=(127, 95)))
        try:
            open_template(page, "clip")
            set_widget(page, "DepthBoost", "preset", "single")
            box, count = page.locator("video:visible").first.bounding_box(), len(boxes(page))
            drop_at(page, second, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            page.wait_for_function(
                """app.graph.findNodesByType("LoadVideo")
                    .some((node) => node.widgets[0].value === "second.mp4" && !node.isUploading)"""
            )
            assert len(boxes(page)) == count
            outputs = queue(page, server).values()
        finally:
            first.unlink()
            (server.base / "input" / second.name).unlink(missing_ok=True)
        (file,) = (each for output in outputs for each in output.get("images", ()) if each["type"] == "output")
        assert read_video(server.base / "output" / file["subfolder"] / file["filename"])[0].shape == (2, 94, 126, 3)

    def test_a_long_message_shows_whole_and_breaks_between_words(self, page, server):
        open_template(page, "quick_start")
        set_widget(page, "LoadDepthBackend", "model", "leres")
        with pytest.raises(Refused, match="never downloaded"):
            queue(page, server)
        message = page.locator("depth-boost-text > div:visible", has_text="never downloaded")
        message.wait_for()
        page.wait_for_timeout(400)
        room, breaking = message.evaluate(TEXT)
        assert room >= 0 and breaking == "normal"
        page.keyboard.press("Escape")


def with_blueprint(page, name):
    """The prompt of one, added from the search, between an example photo and a preview."""
    open_template(page, "quick_start")
    page.evaluate("app.graph.clear()")
    page.evaluate("app.extensionManager.command.execute('Workspace.SearchBox.Toggle')")
    page.locator("[role=dialog] input").first.fill(name)
    page.get_by_test_id("result-item").filter(has_text=name).first.click()
    page.wait_for_function("app.graph.nodes.length")
    # It follows the pointer until a click on the canvas.
    page.locator("#graph-canvas").click(position={"x": 700, "y": 300})
    page.wait_for_function("!app.graph.nodes[0].flags.ghost")
    page.evaluate(
        """() => {
            const [blueprint] = app.graph.nodes;
            const [photo, preview] = ["DepthBoostExampleImage", "PreviewImage"]
                .map((each) => LiteGraph.createNode(each));
            [photo, preview].forEach((node) => app.graph.add(node));
            photo.widgets[0].value = 2;
            photo.connect(0, blueprint, 0);
            blueprint.connect(blueprint.outputs.findIndex((each) => each.type === "IMAGE"), preview, 0);
            for (const [name, value] of [["model", "stand-in"], ["preset", "single"]])
                blueprint.widgets.find((widget) => widget.name === name).value = value;
        }"""
    )
    settle(page)
    return prompt_of(page)


def key_of(prompt, kind):
    return next(key for key, node in prompt.items() if node["class_type"] == kind)


@pytest.mark.parametrize("name", BLUEPRINTS)
def test_a_blueprint_does_its_job_as_one_node(page, server, name):
    prompt = with_blueprint(page, name)
    files = server.run(prompt)[key_of(prompt, "PreviewImage")]["images"]
    pictures = [np.array(Image.open(server.base / "temp" / file["filename"])) for file in files]
    assert np.shape(pictures) == (2, 540, 956, 3) and np.ptp(pictures, axis=3).any() == ("Portrait" in name)


@pytest.mark.parametrize(("frames", "size"), [(1, (365, 243)), (9, (160, 90))])
def test_the_hint_has_the_size_and_the_frames_of_what_it_is_given_as_cores_estimators_have(page, server, frames, size):
    graph = Graph(server)
    graph.nodes = {f"hint {key}": node for key, node in with_blueprint(page, "Depth Boost Photo to Hint").items()}
    for node in graph.nodes.values():
        node["inputs"] |= {
            name: [f"hint {to[0]}", to[1]] for name, to in node["inputs"].items() if isinstance(to, list)
        }
    key = key_of(graph.nodes, "DepthBoost")
    graph.nodes[key]["inputs"] |= {"image": graph.give(panning(frames, size=size) / 255)[0], "clip": frames > 1}
    (hint,) = graph.run([key, 1])
    assert hint.shape == (frames, *size[::-1], 3) and (hint.min(), hint.max()) == (0, 1)


@pytest.mark.parametrize("name", ["depth_of_field", "parallax"])
def test_a_template_runs_as_an_app(page, server, name):
    open_from_browser(page, name)
    for kind, widget, value in (
        ("LoadDepthBackend", "model", "stand-in"),
        ("DepthBoost", "preset", "single"),
        ("DepthBoostParallax", "seconds", 0.1),
    ):
        set_widget(page, kind, widget, value)
    toggle = "app.extensionManager.command.execute('Comfy.ToggleLinear')"
    page.evaluate(toggle)
    try:
        chosen = json.loads((ROOT / "workflows" / f"{name}.json").read_text())["extra"]["linearData"]["inputs"]
        for _, widget in chosen:
            page.get_by_test_id("linear-widgets").get_by_text(widget, exact=True).first.wait_for()
        page.get_by_test_id("linear-run-button").get_by_role("button", name="Run").click()
        page.locator(":is(img, video)[src*='type=output']:visible").first.wait_for()
    finally:
        page.evaluate(toggle)
