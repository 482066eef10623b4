// A picture on a node, on which a click or a drag sets the node's inputs.
import { app } from "../../scripts/app.js";
import { isOutOfDate } from "./sources.js";
import { address, element, findPath, growToFit, linkTo, NodeView, outputOf } from "./view.js";

const LONG_SIDE = 1024;
// Of the picture, and with two lines of caption.
const PICTURE_HEIGHT = 200;
const MIN_HEIGHT = PICTURE_HEIGHT + 60;
const MIN_WIDTH = 300;
// The host adds this to a widget's least width.
const WIDGET_MARGINS = 104;
const OUT_OF_DATE = "Out of date: its inputs have changed. Run";
const RING = { strokeStyle: "#ffd633", lineWidth: 5, shadowColor: "black", shadowBlur: 4 };
const SUBGRAPH_CHECK_MS = 250;

const kinds = new Map();

/**
 * The node's Python side gives its `run`, through `display.picker`. The kind has:
 * - inputs: the names of those that change the picture.
 * - beforeRun: the caption until there is a picture, or a function of the inputs that gives it.
 * - draw(view, pictures, inputs, run): draws, and returns the caption. `view.wired` names the inputs that are.
 * - pick(x, y, inputs, event, run): the inputs that the pointer changes there, with x and y in 0..1.
 * - showsOnSubgraphs: whether a subgraph node that holds this one shows it too.
 */
export function registerPicker(nodeId, kind) {
  kinds.set(nodeId, kind);
}

function findPickerIn(node) {
  return findPath(node.subgraph, (each) => kinds.get(each.type)?.showsOnSubgraphs);
}

/** The widget that decides an input: the node's own, or one promoted to a subgraph node. None if it is wired. */
function findControl(path, name) {
  const node = path.at(-1);
  const slot = node.findInputSlot(name);
  const link = slot >= 0 && linkTo(node, slot);
  if (!link) return node.widgets.find((widget) => widget.name === name);
  if (link.originIsIoNode) return findControl(path.slice(0, -1), path.at(-2).inputs[link.origin_slot].name);
}

async function loadPictures(files) {
  const load = async ([name, file]) => {
    const picture = new Image();
    picture.src = address(file);
    await picture.decode();
    return [name, picture];
  };
  return Object.fromEntries(await Promise.all(Object.entries(files).map(load)));
}

/** The host's canvas takes over the rest of a drag that it is handed. */
function handToCanvas(event) {
  event.preventDefault();
  event.stopPropagation();
  app.canvas.canvas.dispatchEvent(new event.constructor(event.type, event));
}

class Picker extends NodeView {
  constructor(node) {
    super(node);
    this.style.cssText = `display: flex; flex: 1; flex-direction: column; height: 100%; min-height: ${MIN_HEIGHT - 20}px`;
    this.canvas = element(
      "canvas",
      "position: absolute; inset: 0; margin: auto; max-width: 100%; max-height: 100%; cursor: crosshair; touch-action: none",
    );
    this.canvas.style.display = "none";
    this.caption = element("div", "padding-top: 4px; font: 15px sans-serif; text-align: center; color: var(--input-text)");
    this.frame = element("div", `position: relative; flex: 1; min-height: ${PICTURE_HEIGHT}px`);
    this.frame.append(this.canvas);
    // Not on a click, which comes after the host has recorded the state for undo.
    this.canvas.addEventListener("pointerdown", (event) => {
      // The host makes its canvas read-only while Space is held.
      if (app.canvas.read_only || event.button === 1) return handToCanvas(event);
      if (event.button === 0) this.canvas.setPointerCapture(event.pointerId);
      this.pick(event);
    });
    this.canvas.addEventListener("pointermove", (event) => this.pick(event));
    this.addEventListener("wheel", handToCanvas);
  }

  connectedCallback() {
    this.replaceChildren(this.frame, this.caption);
    super.connectedCallback();
  }

  /** The node as it is now: its kind, its last run, and its inputs. */
  read() {
    const shown = this.node;
    const outer = shown && findPath(app.rootGraph, (node) => node === shown);
    const path = outer && [...outer, ...((shown.subgraph && findPickerIn(shown)) ?? [])];
    const node = path?.at(-1);
    const kind = kinds.get(node?.type);
    if (!kind) return {};
    const run = outputOf(node)?.picker?.[0];
    const inputs = kind.inputs.map((name) => [name, findControl(path, name)?.value ?? run?.inputs[name]]);
    const wired = kind.inputs.filter((name) => !findControl(path, name));
    return { path, kind, run, wired, inputs: Object.fromEntries(inputs) };
  }

  update() {
    const { path, kind, run, wired, inputs } = this.read();
    const files = JSON.stringify(run?.pictures);
    if (files !== this.files) {
      this.files = files;
      this.pictures = undefined;
      // The host empties its temporary folder when it restarts; the caption then asks for a run.
      if (run)
        loadPictures(run.pictures).then(
          (loaded) => files === this.files && (this.pictures = loaded),
          () => {},
        );
    }
    const isOld = Boolean(run) && isOutOfDate(path, run);
    if (!kind || !this.changed([files, inputs, wired, isOld, Boolean(this.pictures)])) return;
    this.canvas.style.display = this.pictures ? "" : "none";
    this.canvas.style.opacity = isOld ? 0.4 : 1;
    if (!this.pictures) {
      this.caption.textContent = kind.beforeRun.call?.(kind, inputs) ?? kind.beforeRun;
      return;
    }
    const caption = this.draw(kind, run, inputs, wired);
    this.caption.textContent = isOld ? OUT_OF_DATE : caption;
  }

  draw(kind, run, inputs, wired) {
    const scale = LONG_SIDE / Math.max(this.pictures.result.width, this.pictures.result.height);
    const width = (this.canvas.width = Math.max(1, scale * this.pictures.result.width));
    const height = (this.canvas.height = Math.max(1, scale * this.pictures.result.height));
    const context = this.canvas.getContext("2d");
    const show = (picture) => context.drawImage(picture, 0, 0, width, height);
    const ring = (x, y, strokeStyle = RING.strokeStyle) => {
      context.beginPath();
      context.arc(x * width, y * height, 0.02 * LONG_SIDE, 0, 2 * Math.PI);
      Object.assign(context, RING, { strokeStyle });
      context.stroke();
    };
    return kind.draw({ context, show, ring, wired }, this.pictures, inputs, run);
  }

  pick(event) {
    if (!this.canvas.hasPointerCapture(event.pointerId)) return;
    const { path, kind, run, inputs } = this.read();
    const box = this.canvas.getBoundingClientRect();
    const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    const [x, y] = shares.map((share) => Math.round(1000 * Math.min(1, Math.max(0, share))) / 1000);
    for (const [name, value] of Object.entries(kind?.pick(x, y, inputs, event, run) ?? {})) {
      const widget = findControl(path, name);
      if (!widget) continue;
      widget.value = value;
      widget.callback?.(value);
    }
    app.canvas.setDirty(true);
  }
}
customElements.define("depth-boost-picker", Picker);

function addPicker(node) {
  const widget = new Picker(node).addTo(node, "picker", { hideOnZoom: false });
  widget.computeLayoutSize = () => ({ minHeight: MIN_HEIGHT, minWidth: MIN_WIDTH - WIDGET_MARGINS });
  growToFit(node, MIN_WIDTH);
  return widget;
}

const subgraphPickers = new WeakMap();

function showOnSubgraphNode(node) {
  const holdsPicker = Boolean(findPickerIn(node));
  if (holdsPicker && !subgraphPickers.has(node)) subgraphPickers.set(node, addPicker(node));
  const widget = subgraphPickers.get(node);
  if (!widget) return;
  widget.hidden = !holdsPicker;
  widget.element.showInBody(holdsPicker);
}

app.registerExtension({
  name: "DepthBoost.picker",
  nodeCreated(node) {
    if (kinds.has(node.comfyClass)) addPicker(node);
  },
  setup() {
    setInterval(
      () => app.canvas.graph?.nodes.filter((node) => node.subgraph).forEach(showOnSubgraphNode),
      SUBGRAPH_CHECK_MS,
    );
  },
});
