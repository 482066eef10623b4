// Depth files between the browser and the server, which may be another machine. ComfyUI's own buttons take only
// what a browser can show, and EXR and TIFF are not that.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { address, element, growToFit, isOurs, NodeView, outputOf } from "./view.js";

const SAVE = "DepthBoostSaveDepth";
const LOAD = "DepthBoostLoadDepth";
const LINE_HEIGHT = 26;
const PREVIEW_HEIGHT = 120;

// The server expands dates too, so little is lost if the frontend stops lending this.
const replacements = window.comfyAPI?.utils?.applyTextReplacements ?? ((_, text) => text);

function link(file) {
  const style = "display: block; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; color: #6af";
  const title = `Download ${[file.subfolder, file.filename].filter(Boolean).join("/")}`;
  return element("a", style, { href: address(file), download: file.filename, textContent: file.filename, title });
}

/** A run's files as links, or its caption; and a preview, which the host would take for the file itself. */
class FileView extends NodeView {
  update() {
    const { node } = this;
    const output = node && outputOf(node);
    if (!this.changed(output) || !output) return;
    this.style.cssText = "display: flex; flex-direction: column; height: 100%; font: 12px/16px sans-serif";
    // One line leaves a PNG's own preview its room; the others are reached by scrolling.
    const lines = element("div", `flex: none; max-height: ${output.files ? 48 : 16}px; overflow: hidden auto`);
    lines.style.textAlign = "center";
    lines.append(...(output.files ?? output.images ?? []).map(link), ...(output.caption ?? []));
    this.replaceChildren(lines);
    for (const filename of output.preview ?? []) {
      // As a background it offers no "Save image", which would give the preview in place of the file.
      const background = `url("${address({ filename, type: "temp" })}") center / contain no-repeat`;
      this.append(element("div", `flex: 1; min-height: ${PREVIEW_HEIGHT}px; background: ${background}`));
      // The host would go on showing, and offering, the last PNG.
      node.imgs = undefined;
      const stale = node.widgets.find((each) => each.name === "$$canvas-image-preview");
      if (stale) node.removeWidget(stale);
      growToFit(node);
    }
  }
}
customElements.define("depth-boost-files", FileView);

function addFileView(node) {
  const getMinHeight = () => PREVIEW_HEIGHT + LINE_HEIGHT;
  const widget = new FileView(node).addTo(node, "files", { margin: 4, hideOnZoom: false, getMinHeight });
  // A widget that has this is of a fixed height. Beside any other, a newer host makes the node taller for a PNG.
  const oneLine = () => [0, LINE_HEIGHT];
  const get = () => (node.graph && outputOf(node)?.preview ? undefined : oneLine);
  Object.defineProperty(widget, "computeSize", { get, set() {} });
}

function addUpload(node) {
  const list = node.widgets.find((widget) => widget.name === "file");
  const suffixes = node.constructor.nodeData.input.required.file[1].suffixes;

  async function upload(file) {
    const body = new FormData();
    body.append("image", file);
    try {
      const response = await api.fetchApi("/upload/image", { method: "POST", body });
      const tooLarge = "It is past the server's limit, which --max-upload-size raises.";
      if (!response.ok) throw new Error(response.status === 413 ? tooLarge : response.statusText);
      const { name } = await response.json();
      if (!list.options.values.includes(name)) list.options.values.push(name);
      list.value = name;
      list.callback?.(name);
      node.setDirtyCanvas(true);
    } catch (error) {
      app.extensionManager.toast.add({ severity: "error", summary: `Cannot upload ${file.name}`, detail: error.message });
    }
  }

  function choose() {
    const input = element("input", "", { type: "file", accept: suffixes.join() });
    input.onchange = () => input.files.length && upload(input.files[0]);
    input.click();
  }

  const button = node.addWidget("button", "upload", "image", choose, { serialize: false });
  button.label = "upload a depth file";
  // Saved workflows hold the button's value in this place, as ComfyUI's own upload button had it.
  const place = node.widgets.findIndex((widget) => widget.name === "channel");
  node.widgets.splice(place, 0, node.widgets.pop());

  node.onDragOver = (event) => [...(event.dataTransfer?.items ?? [])].some((item) => item.kind === "file");
  node.onDragDrop = (event) => {
    const isDepth = (file) => suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
    const file = [...(event.dataTransfer?.files ?? [])].find(isDepth);
    if (file) upload(file);
    return Boolean(file);
  };
}

app.registerExtension({
  name: "DepthBoost.files",
  nodeCreated(node) {
    if (node.comfyClass === LOAD) addUpload(node);
    if ([SAVE, LOAD].includes(node.comfyClass)) addFileView(node);
    // As in Save Image: the date where the user is, and other nodes' values.
    const prefix = isOurs(node) && node.widgets?.find((w) => w.name === "filename_prefix");
    if (prefix) prefix.serializeValue = () => replacements(app, prefix.value);
  },
});

// A video's preview covers its node, and the host then takes a drop on it for one on the empty canvas.
document.addEventListener("dragover", (event) => {
  if (!event.target.closest?.(".dom-widget") || !app.canvas.graph?.nodes.some(isOurs)) return;
  app.canvas.adjustMouseEvent(event);
  const node = app.canvas.graph.getNodeOnPos(event.canvasX, event.canvasY);
  app.dragOverNode = node?.onDragOver?.(event) ? node : null;
});
