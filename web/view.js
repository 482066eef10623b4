// What each of our elements on a node is built on.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

export const address = (file) => api.apiURL(`/view?${new URLSearchParams(file)}`);

export function element(tag, style, properties = {}) {
  const created = Object.assign(document.createElement(tag), properties);
  created.style.cssText = style;
  return created;
}

export const isOurs = (node) => Boolean(node?.constructor.nodeData?.category?.startsWith("Depth Boost"));

/** Every node, each after the subgraph nodes that hold it. */
export function* paths(graph) {
  for (const node of graph.nodes) {
    yield [node];
    for (const inner of node.subgraph ? paths(node.subgraph) : []) yield [node, ...inner];
  }
}

export const findPath = (graph, test) => paths(graph).find((path) => test(path.at(-1)));

/** A subgraph node's own method of this name means another thing. */
export const linkTo = (node, slot) => window.LGraphNode.prototype.getInputLink.call(node, slot);

/** In a prompt, and in the events of its run. */
export const promptId = (path) => path.map((node) => node.id).join(":");

export const outputKey = (node) => (node.graph.isRootGraph ? node.id : `${node.graph.id}:${node.id}`);

export const outputOf = (node) => app.nodeOutputs[outputKey(node)];

export function growToFit(node, width = 0) {
  node.setSize([Math.max(node.size[0], width), Math.max(node.size[1], node.computeSize()[1])]);
  node.setDirtyCanvas(true, true);
}

/**
 * It keeps only its node's id. Undo and a change of tab rebuild every node, and Nodes 2.0 then keeps the old element.
 * No event tells of every way in which a value can change, so `update` is called for each frame.
 */
export class NodeView extends HTMLElement {
  constructor(node) {
    super();
    this.nodeId = () => node.id;
  }

  get node() {
    return app.canvas.graph?.getNodeById(this.nodeId());
  }

  connectedCallback() {
    const watch = () => {
      this.watching = requestAnimationFrame(watch);
      this.update();
    };
    watch();
  }

  disconnectedCallback() {
    cancelAnimationFrame(this.watching);
  }

  /** Whether this differs from what was given last time. */
  changed(state) {
    const earlier = this.state;
    this.state = JSON.stringify(state);
    return this.state !== earlier;
  }

  addTo(node, name, options) {
    const widget = node.addDOMWidget(name, this.localName, this, { serialize: false, hideInPanel: true, ...options });
    // It is a view, not a value: saved workflows and prompts must not hold it.
    widget.serialize = false;
    // An older host gives a subgraph node only the widgets of its inputs.
    if (!node.widgets.includes(widget)) {
      const others = Object.getOwnPropertyDescriptor(node, "widgets");
      Object.defineProperty(node, "widgets", { ...others, get: () => [...others.get.call(node), widget] });
    }
    return widget;
  }

  /** On Nodes 2.0, such a host does not look at those widgets either. */
  showInBody(isShown = true) {
    const body = document.querySelector(`[data-testid="node-body-${CSS.escape(this.nodeId())}"]`);
    const shown = body?.querySelector(this.localName);
    if (!isShown) shown?.remove();
    else if (!shown) body?.append(this);
  }
}
