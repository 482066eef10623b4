"""ComfyUI's real frontend in Chromium."""

import base64
import json
import mimetypes
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from server import ROOT

# The smallest screen that the templates are made for.
LAPTOP = {"width": 1366, "height": 768}
CANVASES = ("classic", "nodes 2.0")

DROP = """async ([name, type, content, clientX, clientY]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name, { type }));
    const options = { dataTransfer, bubbles: true, cancelable: true, clientX, clientY };
    const target = document.elementFromPoint(clientX, clientY);
    for (const kind of ["dragover", "drop"]) target.dispatchEvent(new DragEvent(kind, options));
}"""
# Each node's box on the screen, with its title.
BOXES = """() => app.canvas.graph.nodes.map((node) => {
    const box = document.querySelector(`.lg-node[data-node-id="${node.id}"]`)?.getBoundingClientRect();
    const [x, y] = app.canvasPosToClientPos([node.pos[0], node.pos[1] - LiteGraph.NODE_TITLE_HEIGHT]);
    const [right, bottom] = app.canvasPosToClientPos([node.pos[0] + node.size[0], node.pos[1] + node.size[1]]);
    return { id: node.id, type: node.type, ...(box ? box.toJSON() : { x, y, right, bottom }) };
})"""


@contextmanager
def frontend(server, viewport=LAPTOP):
    settings = {"Comfy.TutorialCompleted": True, "Comfy.Minimap.Visible": False, "Comfy.VueNodes.Enabled": False}
    server.call("/api/settings", settings | {"Comfy.OnboardingCoachmarks.Seen": ["appMode", "firstRun"]})
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport=viewport)
        page.set_default_timeout(60_000)
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        page.goto(server.url)
        page.wait_for_function("window.LiteGraph?.registered_node_types.MergePatches && window.app?.extensionManager")
        page.get_by_test_id("queue-button").wait_for()
        page.wait_for_timeout(2000)
        yield page
        browser.close()


def use_canvas(page, canvas):
    page.evaluate("(on) => app.extensionManager.setting.set('Comfy.VueNodes.Enabled', on)", canvas != "classic")
    settle(page)


def settle(page, frames=4):
    """Lets the page draw, however slow the machine is."""
    page.evaluate("async (count) => { while (count--) await new Promise(requestAnimationFrame) }", frames)


def drop_at(page, path, x, y):
    kind = mimetypes.guess_file_type(path)[0] or ""
    page.evaluate(DROP, [path.name, kind, base64.b64encode(path.read_bytes()).decode(), x, y])


def drop(page, path):
    """Opens a workflow."""
    page.evaluate("document.activeElement.blur(); app.canvas.setGraph(app.rootGraph); app.graph.clear()")
    settle(page)
    drop_at(page, path, 700, 400)
    page.wait_for_function("app.graph.nodes.length > 1")
    page.wait_for_timeout(500)


def open_template(page, name):
    """On the stand-in model."""
    drop(page, ROOT / "workflows" / f"{name}.json")
    set_widget(page, "LoadDepthBackend", "model", "stand-in")


def open_from_browser(page, name):
    """As the host's list of templates does it: in a new tab, fitted to the window."""
    graph = json.loads((ROOT / "workflows" / f"{name}.json").read_text())
    page.evaluate("(graph) => app.loadGraphData(graph, true, true, null, { openSource: 'template' })", graph)
    settle(page)


def search(page, words):
    """The titles that the open node search gives, in order. A newer host draws only those in sight."""
    page.locator("[role=dialog] input").first.fill(words)
    page.wait_for_timeout(500)
    items, found = page.get_by_test_id("result-item"), []
    items.first.evaluate("(item) => { while ((item = item.parentElement)) item.scrollTop = 0 }")
    settle(page)
    while new := [title for text in items.all_inner_texts() if (title := text.split("\n")[0]) not in found]:
        found += new
        items.last.evaluate("(item) => item.scrollIntoView()")
        settle(page)
    return found


def boxes(page):
    return page.evaluate(BOXES)


def prompt_of(page):
    return page.evaluate("async () => (await app.graphToPrompt()).output")


def inputs_of(page, node_type):
    return next(node["inputs"] for node in prompt_of(page).values() if node["class_type"] == node_type)


def set_widget(page, node_type, name, value):
    script = """([type, name, value]) => app.graph.findNodesByType(type).forEach(
        (node) => (node.widgets.find((widget) => widget.name === name).value = value))"""
    page.evaluate(script, [node_type, name, value])


def queue(page, server):
    with page.expect_response(
        lambda response: response.url.endswith("/prompt") and response.request.method == "POST"
    ) as sent:
        page.get_by_test_id("queue-button").click()
    answer = sent.value.json()
    assert not answer["node_errors"], answer
    return server.result(answer["prompt_id"])
