"""The pictures that are clicked and painted on, in Chromium, on both canvases."""

import base64
import io

import numpy as np
import pytest
from browser import inputs_of, open_from_browser, open_template, queue, set_widget, settle
from PIL import Image
from server import Graph
from standins import scene

pytestmark = pytest.mark.usefixtures("either_canvas")

LENS = "DepthBoostDepthOfField"
PICTURE = "depth-boost-picker canvas:visible"
PHOTO = scene(0)[0]
A, B = (0.75, 0.2), (0.3, 0.8)
DEPTH_FROM_BRIGHTNESS = """(lens) => {
    const depth = LiteGraph.createNode("DepthBoostFromImage");
    app.graph.add(depth);
    app.graph.findNodesByType("DepthBoostPhoto")[0].connect(0, depth, 0);
    depth.connect(0, app.graph.findNodesByType(lens)[0], 1);
}"""

WIRE = """([type, to, name]) => {
    const [source, target] = [LiteGraph.createNode(type), app.graph.findNodesByType(to)[0]];
    source.pos = [-900, 0];
    app.graph.add(source);
    source.connect(0, target, target.findInputSlot(name));
}"""


@pytest.fixture(scope="module")
def photo_name(server):
    Image.fromarray(PHOTO).save(path := server.base / "input" / "discs.png")
    yield path.name
    path.unlink()


@pytest.fixture
def template(page, photo_name):
    def opened(name):
        open_template(page, name)
        set_widget(page, "DepthBoostPhoto", "photo", photo_name)
        set_widget(page, "DepthBoost", "preset", "single")
        record_step(page)

    return opened


def record_step(page):
    """For undo, as the host does whenever the mouse is let go."""
    page.evaluate("dispatchEvent(new MouseEvent('mouseup'))")


def run(page, server):
    outputs = queue(page, server)
    page.locator(PICTURE).first.wait_for()
    return outputs


def move_to(page, point, index=0):
    """On the picker that is this many from the left."""
    page.locator(PICTURE).nth(index).wait_for()
    box = sorted((each.bounding_box() for each in page.locator(PICTURE).all()), key=lambda box: box["x"])[index]
    assert box["width"] / box["height"] == pytest.approx(420 / 300, rel=0.02)
    page.mouse.move(box["x"] + point[0] * box["width"], box["y"] + point[1] * box["height"], steps=2)


def click(page, point, index=0):
    move_to(page, point, index)
    page.mouse.down()
    page.mouse.up()
    settle(page)


def press(page, keys):
    """Waits until the host has built its nodes again."""
    page.evaluate("window.before = app.rootGraph.nodes[0]; 0")
    page.keyboard.press(keys)
    page.wait_for_function("app.rootGraph.nodes[0] && app.rootGraph.nodes[0] !== window.before")
    page.wait_for_function("!app.extensionManager.workflow.activeWorkflow.changeTracker._restoringState")
    settle(page)


def focus(page):
    inputs = inputs_of(page, LENS)
    assert "picker" not in inputs
    return pytest.approx((inputs["focus_x"], inputs["focus_y"]), abs=0.012)


def shown(page):
    address = page.locator(PICTURE).first.evaluate("(canvas) => canvas.toDataURL()")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return np.array(picture.convert("RGB").resize((420, 300), Image.Resampling.BOX), float)


def saved(server, outputs):
    (file,) = (each for output in outputs.values() for each in output.get("images", ()) if each["type"] == "output")
    return np.array(Image.open(server.base / "output" / file["filename"]), float)


def test_the_picker_follows_undo_and_redo_and_survives_a_change_of_tab(page, server, template):
    template("depth_of_field")
    set_widget(page, LENS, "focus_by", "value")
    record_step(page)
    press(page, "Control+z")
    first = saved(server, run(page, server))

    click(page, A)
    click(page, B)
    press(page, "Control+z")
    assert focus(page) == A and page.locator(PICTURE).is_visible()
    press(page, "Control+y")
    assert focus(page) == B
    press(page, "Control+z")
    click(page, (0.1, 0.1))
    assert focus(page) == (0.1, 0.1) and np.abs(saved(server, run(page, server)) - first).mean() > 0.2

    tab = page.evaluate("app.extensionManager.workflow.activeWorkflow.filename")
    # The other tab has a lens of the same id, which has not run.
    open_from_browser(page, "depth_of_field")
    assert not page.locator(PICTURE).is_visible()
    page.locator(".workflow-tab").get_by_text(tab, exact=True).click()
    page.locator(PICTURE).wait_for()
    settle(page)
    click(page, B)
    assert focus(page) == B


def test_the_wheel_zooms_over_the_picker_which_works_from_afar(page, server, template):
    template("depth_of_field")
    set_widget(page, LENS, "focus_by", "value")
    run(page, server)
    for _ in range(7):
        move_to(page, (0.5, 0.5))
        page.mouse.wheel(0, 120)
        settle(page)
    assert page.evaluate("app.canvas.ds.scale") < 0.45
    click(page, A)
    assert focus(page) == A and inputs_of(page, LENS)["focus_by"] == "point"


def test_a_click_and_the_sharp_zone_show_at_once_what_the_lens_will_keep_sharp(page, server, template):
    template("depth_of_field")
    page.evaluate(DEPTH_FROM_BRIGHTNESS, LENS)
    set_widget(page, LENS, "blur", 4)
    run(page, server)
    assert page.locator("depth-boost-picker:visible").inner_text().startswith("Click to focus")
    guides = []
    for point, name, value in ((A, "blur", 4), (B, "sharp_zone", 0.2), (B, "sharp_zone", 0.9), (B, "far_blur", 0)):
        click(page, point)
        set_widget(page, LENS, name, value)
        settle(page)
        # The photo is grey, and what will blur is veiled in blue. The full veil is 88 levels bluer than red.
        picture = shown(page)
        guides.append((picture[..., 2] - picture[..., 0] < 44, inputs_of(page, LENS)))
    graph = Graph(server)
    photo = graph.give(PHOTO[None] / 255)[0]
    links = {"image": photo, "depth": graph.add("DepthBoostFromImage", image=photo)[0]}
    truths = graph.run(*(graph.add(LENS, **inputs | links)[1] for _, inputs in guides))
    for index, (guide, _) in enumerate(guides):
        errors = [np.mean(guide != (truth[0] > 0.5)) for truth in truths]
        assert errors.pop(index) < 0.02 < min(errors)


def test_a_run_that_ends_before_the_host_has_noted_it_still_fills_the_picker(page, server, template):
    def answer_late(route):
        answer = route.fetch()
        server.result(answer.json()["prompt_id"])
        settle(page)
        route.fulfill(response=answer)

    template("depth_of_field")
    page.route("**/api/prompt", answer_late, times=1)
    run(page, server)
    assert caption(page).startswith("Click to focus")


def test_the_side_panel_leaves_the_picker_its_size(page, server, template):
    template("depth_of_field")
    run(page, server)
    before = page.locator(PICTURE).bounding_box()
    page.evaluate("(type) => app.canvas.select(app.graph.findNodesByType(type)[0])", LENS)
    for _ in ("open", "close"):
        page.get_by_role("button", name="Toggle properties panel").last.click()
        settle(page, 10)
        assert page.locator(PICTURE).bounding_box() == pytest.approx(before, abs=1)


def test_a_subgraph_node_shows_the_picker_and_sets_promoted_inputs(page, server, template):
    template("depth_of_field")
    page.evaluate(
        """(type) => {
            const { subgraph } = app.graph.convertToSubgraph(new Set(app.graph.findNodesByType(type)));
            const [lens] = subgraph.findNodesByType(type);
            subgraph.addInput("across", "FLOAT").connect(lens.inputs.find((input) => input.name === "focus_x"), lens);
        }""",
        LENS,
    )
    record_step(page)
    run(page, server)
    click(page, A)
    click(page, B)
    assert focus(page) == B
    press(page, "Control+z")
    page.locator(PICTURE).wait_for()
    assert focus(page) == A


def test_painting_and_picking_repair_the_map_without_the_network(page, server, template):
    template("repair_a_map")
    set_widget(page, "DepthBoostEdit", "snap", 0)
    before = saved(server, run(page, server))
    paint, edit = 0, 1
    move_to(page, (0.2, 0.5), paint)
    page.mouse.down()
    move_to(page, (0.8, 0.5), paint)
    page.mouse.up()
    page.keyboard.down("Shift")
    click(page, (0.5, 0.5), paint)
    page.keyboard.up("Shift")
    click(page, (0.5, 0.1), paint)
    press(page, "Control+z")
    set_widget(page, "DepthBoostEdit", "action", "match point")
    click(page, A, edit)

    page.evaluate("window.ran = []; app.api.addEventListener('executing', ({ detail }) => ran.push(detail))")
    after = saved(server, run(page, server))
    page.wait_for_function("ran.includes(null)")
    ran = page.evaluate("ran.filter(Boolean).map((id) => app.graph.getNodeById(id).type)")
    assert "DepthBoostEdit" in ran and "DepthBoost" not in ran
    inputs = inputs_of(page, "DepthBoostEdit")
    assert (inputs["point_x"], inputs["point_y"]) == pytest.approx(A, abs=0.012)
    matched = after[round(299 * inputs["point_y"]), round(419 * inputs["point_x"])]
    assert np.ptp(after[135:165, 90:180]) == 0 and after[150, 330] == after[150, 90] == pytest.approx(matched, abs=1500)
    for untouched in (np.s_[:120], np.s_[140:160, 200:220]):
        assert np.corrcoef(before[untouched].ravel(), after[untouched].ravel())[0, 1] > 0.999


def caption(page, index=0):
    settle(page)
    return page.locator("depth-boost-picker:visible").nth(index).inner_text()


def test_the_picker_is_out_of_date_once_its_photo_changes_and_says_when_its_point_is_wired(page, server, template):
    template("depth_of_field")
    run(page, server)
    set_widget(page, "DepthBoostPhoto", "photo", "example_bird.jpg [temp]")
    assert caption(page).startswith("Out of date")
    set_widget(page, "DepthBoostPhoto", "photo", "discs.png")
    assert caption(page).startswith("Click to focus")
    page.evaluate(WIRE, ["PrimitiveFloat", LENS, "focus_x"])
    assert caption(page).startswith("Out of date")
    run(page, server)
    page.get_by_text("The focus point is wired").wait_for()


def test_the_template_uses_a_wired_mask_and_says_when_a_click_has_overruled_it(page, server, template):
    template("depth_of_field")
    page.evaluate(WIRE, ["SolidMask", LENS, "focus_mask"])
    page.evaluate(WIRE, ["SolidMask", LENS, "matte"])
    page.evaluate("app.graph.findNodesByType('SolidMask')[1].widgets[0].value = 0")
    run(page, server)
    page.get_by_text("This one is empty").wait_for()
    assert inputs_of(page, LENS)["focus_by"] == "auto" and not page.get_by_text("to use focus_mask").count()
    click(page, A)
    run(page, server)
    page.get_by_text("Set focus_by to auto to use focus_mask").wait_for()


def test_space_and_a_drag_over_the_picker_pan_and_leave_the_focus(page, server, template):
    template("depth_of_field")
    run(page, server)
    before, offset = inputs_of(page, LENS), page.evaluate("[...app.canvas.ds.offset]")
    move_to(page, A)
    page.evaluate("app.canvas.canvas.focus()")
    page.keyboard.down("Space")
    settle(page)
    page.mouse.down()
    move_to(page, B)
    page.mouse.up()
    page.keyboard.up("Space")
    assert inputs_of(page, LENS) == before and page.evaluate("app.canvas.ds.offset[0]") < offset[0] - 20


def test_the_picture_keeps_its_size_on_the_smallest_node_and_its_veil_shows_at_night(page, server, template):
    Image.fromarray(PHOTO // 8).save(server.base / "temp" / "night.png")
    template("depth_of_field")
    set_widget(page, "DepthBoostPhoto", "photo", "night.png [temp]")
    page.evaluate("(type) => app.graph.findNodesByType(type).forEach((node) => node.setSize(node.computeSize()))", LENS)
    run(page, server)
    settle(page)
    assert page.locator(PICTURE).bounding_box()["height"] / page.evaluate("app.canvas.ds.scale") > 150
    for name, value in {"blur": 8, "sharp_zone": 0}.items():
        set_widget(page, LENS, name, value)
    settle(page)
    assert np.median(shown(page).mean(2)) > PHOTO.max() / 8 + 30


def test_strokes_are_kept_and_announced_but_used_only_on_their_own_photo(page, server, template):
    template("repair_a_map")
    set_widget(page, "DepthBoostEdit", "snap", 0)
    run(page, server)
    click(page, A)
    page.evaluate("app.loadGraphData(app.graph.serialize())")
    page.get_by_text("It holds 1 stroke.").wait_for()
    graph, strokes = Graph(server), inputs_of(page, "DepthBoostPaintMask")["strokes"]
    photos = [graph.give(each[None] / 255)[0] for each in (PHOTO[::2, ::2] * 0.7, scene(5)[0])]
    graded, other = graph.run(*[graph.add("DepthBoostPaintMask", image=each, strokes=strokes)[0] for each in photos])
    assert graded.any() and not other.any()
    set_widget(page, "DepthBoostPhoto", "photo", "example_bird.jpg [temp]")
    run(page, server)
    page.get_by_text("Not used: 1 stroke from another photo").wait_for()
    assert inputs_of(page, "DepthBoostPaintMask")["strokes"] == strokes
