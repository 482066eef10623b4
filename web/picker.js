// A picture on a node, on which a click or a drag sets the node's inputs.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const LONG_SIDE = 1024;
const MIN_HEIGHT = 200;
const RING = { strokeStyle: "#ffd633", lineWidth: 5, shadowColor: "black", shadowBlur: 4 };
const SUBGRAPH_CHECK_MS = 250;

const kinds = new Map();

/**
 * The node's Python side gives its `run`, through `display.picker`. The kind has:
 * - inputs: the names of those that change the picture.
 * - beforeRun: the caption until there is a picture.
 * - draw(view, pictures, inputs, run): draws, and returns the caption.
 * - pick(x, y, inputs, event): the inputs that the pointer changes there, with x and y in 0..1.
 * - showsOnSubgraphs: whether a subgraph node that holds this one shows it too.
 */
export function registerPicker(nodeId, kind) {
  kinds.set(nodeId, kind);
}

/** The first node that passes the test, after the subgraph nodes that hold it. */
function findPath(graph, test) {
  for (const node of graph.nodes) {
    if (test(node)) return [node];
    const inner = node.subgraph && findPath(node.subgraph, test);
    if (inner) return [node, ...inner];
  }
}

function findPickerIn(node) {
  return findPath(node.subgraph, (each) => kinds.get(each.type)?.showsOnSubgraphs);
}

/** The widget that decides an input: the node's own, or one promoted to a subgraph node. None if it is wired. */
function findControl(path, name) {
  const node = path.at(-1);
  const link = node.graph.getLink(node.inputs.find((input) => input.name === name)?.link);
  if (!link) return node.widgets.find((widget) => widget.name === name);
  if (link.originIsIoNode) return findControl(path.slice(0, -1), path.at(-2).inputs[link.origin_slot].name);
}

async function loadPictures(files) {
  const load = async ([name, file]) => {
    const picture = new Image();
    picture.src = api.apiURL(`/view?${new URLSearchParams(file)}`);
    await picture.decode();
    return [name, picture];
  };
  return Object.fromEntries(await Promise.all(Object.entries(files).map(load)));
}

// It keeps only its node's id. Undo and a change of tab rebuild every node, and Nodes 2.0 then keeps the old element.
class Picker extends HTMLElement {
  constructor(node) {
    super();
    this.nodeId = () => node.id;
    this.style.cssText = `display: flex; flex: 1; flex-direction: column; height: 100%; min-height: ${MIN_HEIGHT - 20}px`;
    this.canvas = document.createElement("canvas");
    this.canvas.style.cssText =
      "position: absolute; inset: 0; margin: auto; max-width: 100%; max-height: 100%; cursor: crosshair; touch-action: none";
    this.caption = document.createElement("div");
    this.caption.style.cssText =
      "padding-top: 4px; font: 15px sans-serif; text-align: center; color: var(--input-text)";
    this.frame = document.createElement("div");
    this.frame.style.cssText = "position: relative; flex: 1";
    this.frame.append(this.canvas);

    // Not on a click, which comes after the host has recorded the state for undo.
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.canvas.setPointerCapture(event.pointerId);
      this.pick(event);
    });
    this.canvas.addEventListener("pointermove", (event) => this.pick(event));
    this.addEventListener("wheel", (event) => {
      event.preventDefault();
      event.stopPropagation();
      app.canvas.canvas.dispatchEvent(new WheelEvent("wheel", event));
    });
  }

  connectedCallback() {
    this.replaceChildren(this.frame, this.caption);
    // No event tells of every way in which a value can change, so each frame looks.
    const watch = () => {
      this.watching = requestAnimationFrame(watch);
      this.update();
    };
    watch();
  }

  disconnectedCallback() {
    cancelAnimationFrame(this.watching);
  }

  /** The node as it is now: its kind, its last run, and its inputs. */
  read() {
    const shown = app.canvas.graph?.getNodeById(this.nodeId());
    const outer = shown && findPath(app.rootGraph, (node) => node === shown);
    const path = outer && [...outer, ...((shown.subgraph && findPickerIn(shown)) ?? [])];
    const node = path?.at(-1);
    const kind = kinds.get(node?.type);
    if (!kind) return {};
    const run = app.nodeOutputs[node.graph.isRootGraph ? node.id : `${node.graph.id}:${node.id}`]?.picker?.[0];
    const inputs = kind.inputs.map((name) => [name, findControl(path, name)?.value ?? run?.inputs[name]]);
    return { path, kind, run, inputs: Object.fromEntries(inputs) };
  }

  update() {
    const { kind, run, inputs } = this.read();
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
    const state = JSON.stringify([files, inputs, Boolean(this.pictures)]);
    if (!kind || state === this.drawn) return;
    this.drawn = state;
    this.canvas.style.display = this.pictures ? "" : "none";
    this.caption.textContent = this.pictures ? this.draw(kind, run, inputs) : kind.beforeRun;
  }

  draw(kind, run, inputs) {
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
    return kind.draw({ context, show, ring }, this.pictures, inputs, run);
  }

  pick(event) {
    if (!this.canvas.hasPointerCapture(event.pointerId)) return;
    const { path, kind, inputs } = this.read();
    const box = this.canvas.getBoundingClientRect();
    const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    const [x, y] = shares.map((share) => Math.round(1000 * Math.min(1, Math.max(0, share))) / 1000);
    for (const [name, value] of Object.entries(kind?.pick(x, y, inputs, event) ?? {})) {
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
  // In the side panel it would be drawn as a blank, and take on the panel's width.
  const options = { serialize: false, hideOnZoom: false, hideInPanel: true, getMinHeight: () => MIN_HEIGHT };
  const widget = node.addDOMWidget("picker", "depth-boost-picker", new Picker(node), options);
  // It is a view, not a value: saved workflows and prompts must not hold it.
  widget.serialize = false;
  return widget;
}

const subgraphPickers = new WeakMap();

/** The host gives a subgraph node only the widgets of its inputs, so ours is added to what each canvas shows. */
function showOnSubgraphNode(node) {
  const holdsPicker = Boolean(findPickerIn(node));
  if (holdsPicker && !subgraphPickers.has(node)) {
    const widget = addPicker(node);
    const promoted = Object.getOwnPropertyDescriptor(node, "widgets");
    Object.defineProperty(node, "widgets", { ...promoted, get: () => [...promoted.get.call(node), widget] });
    subgraphPickers.set(node, widget);
    node.setSize([Math.max(node.size[0], 1.5 * MIN_HEIGHT), Math.max(node.size[1], node.computeSize()[1])]);
    app.canvas.setDirty(true);
  }
  const widget = subgraphPickers.get(node);
  if (!widget) return;
  widget.hidden = !holdsPicker;
  const body = document.querySelector(`[data-testid="node-body-${CSS.escape(node.id)}"]`);
  const shown = body?.querySelector("depth-boost-picker");
  if (!holdsPicker) shown?.remove();
  else if (!shown) body?.append(widget.element);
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
