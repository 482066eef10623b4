"""Notices, on the node that raised them."""

import numpy as np
import pytest
from browser import open_template, queue, set_widget
from packets import GAIN_MAP
from PIL import Image
from server import text_of
from standins import scene


def texts(server):
    """The last that each node was sent."""
    return {event["data"]["node"]: text_of(event) for event in server.events if text_of(event)}


def test_each_node_shows_its_own_notices(graph, server):
    Image.fromarray(np.uint16(scene(0)[1] * 4000)).save(server.base / "input" / "millimetres.png")
    pages = [Image.new("RGB", (8, 8), (level,) * 3) for level in (0, 200)]
    pages[0].save(server.base / "input" / "pages.tif", save_all=True, append_images=pages[1:])
    depth, photo = (
        graph.add("DepthBoostLoadDepth", file="millimetres.png")[0],
        graph.add("DepthBoostPhoto", photo="pages.tif")[0],
    )
    graph.run(depth, photo)
    shown = texts(server)
    assert (
        "set kind to metric depth" in shown[depth[0]] and "2 pages" in shown[photo[0]] and "kind" not in shown[photo[0]]
    )


@pytest.mark.usefixtures("either_canvas")
def test_a_notice_is_shown_as_text_and_goes_with_its_photo(page, server, request):
    names = [f"<a href=x>[[{request.node.callspec.id}|y]] ![a](b) *c* _d_ `e` &lt; www.f.g h@i.jpg", "plain.jpg"]
    for name, xmp in zip(names, (GAIN_MAP, b""), strict=True):
        Image.fromarray(scene(0, 60, 80)[0]).save(server.base / "input" / name, xmp=xmp)
    open_template(page, "quick_start")
    set_widget(page, "DepthBoost", "preset", "single")
    notice = page.get_by_text("The result is SDR")
    set_widget(page, "DepthBoostPhoto", "photo", names[0])
    queue(page, server)
    notice.wait_for()
    assert names[0] in notice.inner_text() and not notice.locator("a, img, em, code").count()
    set_widget(page, "DepthBoostPhoto", "photo", names[1])
    queue(page, server)
    notice.wait_for(state="detached")


@pytest.mark.usefixtures("either_canvas")
def test_a_subgraph_node_shows_the_notices_of_what_it_holds(page, server, request):
    name = f"inside {request.node.callspec.id}.jpg"
    Image.fromarray(scene(0, 60, 80)[0]).save(server.base / "temp" / name, xmp=GAIN_MAP)
    open_template(page, "quick_start")
    set_widget(page, "DepthBoost", "preset", "single")
    set_widget(page, "DepthBoostPhoto", "photo", f"{name} [temp]")
    page.evaluate("void app.graph.convertToSubgraph(new Set(app.graph.findNodesByType('DepthBoostPhoto')))")
    queue(page, server)
    page.locator("depth-boost-text:visible", has_text="The result is SDR").wait_for()
