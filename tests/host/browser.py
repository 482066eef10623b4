"""ComfyUI's real frontend in Chromium."""

import base64
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

DROP = """async ([name, type, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name, { type }));
    app.graph.clear();
    const options = { dataTransfer, bubbles: true, cancelable: true, clientX: 900, clientY: 600 };
    document.querySelector("#graph-canvas").dispatchEvent(new DragEvent("drop", options));
}"""


@contextmanager
def frontend(server):
    server.call("/api/settings", {"Comfy.TutorialCompleted": True, "Comfy.Minimap.Visible": False})
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        page.goto(server.url)
        page.wait_for_function("window.LiteGraph?.registered_node_types.MergePatches && window.app?.extensionManager")
        page.get_by_test_id("queue-button").wait_for()
        page.wait_for_timeout(2000)
        yield page
        browser.close()


def drop(page, path):
    kind = "image/png" if path.suffix == ".png" else "application/json"
    page.evaluate(DROP, [path.name, kind, base64.b64encode(path.read_bytes()).decode()])
    page.wait_for_function("app.graph.nodes.length > 1")
    page.wait_for_timeout(500)


def prompt_of(page):
    return page.evaluate("async () => (await app.graphToPrompt()).output")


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
