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

export const outputOf = (node) => app.nodeOutputs[node.graph.isRootGraph ? node.id : `${node.graph.id}:${node.id}`];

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
    return widget;
  }
}
