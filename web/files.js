// Depth files between the browser and the server, which may be another machine. ComfyUI's own buttons take only
// what a browser can show, and EXR and TIFF are not that.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const SAVE = "DepthBoostSaveDepth";
const LOAD = "DepthBoostLoadDepth";
const LINE_HEIGHT = 26;
const PREVIEW_HEIGHT = 120;
// Each Save Depth's way of showing a run's output.
const viewers = new WeakMap();

// The server expands dates too, so little is lost if the frontend stops lending this.
const replacements = window.comfyAPI?.utils?.applyTextReplacements ?? ((_, text) => text);
const address = (file) => api.apiURL(`/view?${new URLSearchParams(file)}`);

function element(tag, style, properties = {}) {
  const created = Object.assign(document.createElement(tag), properties);
  created.style.cssText = style;
  return created;
}

function addDownloads(node) {
  const holder = element("div", "display: flex; flex-direction: column; height: 100%; font: 12px/16px sans-serif");
  const links = element("div", "flex: none; max-height: 48px; overflow: hidden auto; text-align: center");
  // As a background it offers no "Save image", which would give the preview in place of the file.
  const preview = element("div", `flex: 1; min-height: ${PREVIEW_HEIGHT}px; background: center / contain no-repeat`);
  holder.className = "depth-boost-saved";
  const widget = node.addDOMWidget("saved_files", "preview", holder, {
    serialize: false,
    margin: 4,
    getMinHeight: () => (preview.parentNode ? PREVIEW_HEIGHT : 0) + LINE_HEIGHT,
    getMaxHeight: () => (preview.parentNode ? undefined : LINE_HEIGHT),
  });
  // It is a view, not a value: saved workflows and prompts must not hold it.
  widget.serialize = false;

  function link(file) {
    const style = "display: block; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; color: #6af";
    const title = `Download ${[file.subfolder, file.filename].filter(Boolean).join("/")}`;
    return element("a", style, { href: address(file), download: file.filename, textContent: file.filename, title });
  }

  viewers.set(node, (output) => {
    const files = output?.files ?? output?.images;
    if (!files) return;
    links.replaceChildren(...files.map(link));
    holder.replaceChildren(links);
    // One line leaves a PNG's own preview its room; the others are reached by scrolling.
    links.style.maxHeight = output.files ? "48px" : "16px";
    for (const filename of output.preview ?? []) {
      preview.style.backgroundImage = `url("${address({ filename, type: "temp" })}")`;
      holder.append(preview);
      // The host would go on showing, and offering, the last PNG.
      node.imgs = undefined;
      const stale = node.widgets.find((each) => each.name === "$$canvas-image-preview");
      if (stale) node.removeWidget(stale);
      node.setSize([node.size[0], Math.max(node.size[1], node.computeSize()[1])]);
    }
  });
  const onExecuted = node.onExecuted;
  node.onExecuted = function (output) {
    onExecuted?.call(this, output);
    viewers.get(node)(output);
  };
}

// After an undo or a change of tab, the nodes are new and the outputs are the old ones.
function showSaved(outputs) {
  for (const node of app.rootGraph.nodes) viewers.get(node)?.(outputs[node.id]);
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
    if (node.comfyClass === SAVE) addDownloads(node);
    if (node.comfyClass === LOAD) addUpload(node);
    // As in Save Image: the date where the user is, and other nodes' values.
    const prefix = node.comfyClass?.startsWith("DepthBoost") && node.widgets?.find((w) => w.name === "filename_prefix");
    if (prefix) prefix.serializeValue = () => replacements(app, prefix.value);
  },
  onNodeOutputsUpdated: showSaved,
  afterConfigureGraph: () => showSaved(app.nodeOutputs),
});
