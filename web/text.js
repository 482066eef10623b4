// The text that our nodes show. The host's own widget takes it for HTML or Markdown, cuts it off, and drops it after a run.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { element, growToFit, isOurs, NodeView, paths, promptId } from "./view.js";

const MARGIN = 6;
const STYLE = "padding: 0 8px; font: 12px/16px sans-serif; white-space: pre-line; overflow-wrap: anywhere";

const texts = new WeakMap();
const views = new WeakMap();

/** A subgraph node shows those of all that it holds. */
const textOf = (node) => node.subgraph?.nodes.map(textOf).filter(Boolean).join("\n") ?? texts.get(node) ?? "";

const pathTo = (id) => paths(app.rootGraph).find((path) => promptId(path) === String(id)) ?? [];

class TextView extends NodeView {
  lines = element("div", `${STYLE}; color: var(--input-text)`);
  height = 0;

  connectedCallback() {
    this.style.display = "block";
    this.replaceChildren(this.lines);
    super.connectedCallback();
  }

  update() {
    const { node } = this;
    if (!node || !this.changed([textOf(node), this.lines.offsetWidth])) return;
    this.lines.textContent = textOf(node);
    // Until the host has given it its width, the text is a tall column.
    if (this.lines.offsetWidth < node.size[0] / 2) return;
    this.height = this.lines.offsetHeight;
    growToFit(node);
  }
}
customElements.define("depth-boost-text", TextView);

function addTextView(node) {
  const view = new TextView(node);
  view.addTo(node, "notices", { margin: MARGIN }).computeSize = () => [0, view.height + 2 * MARGIN];
  return view;
}

api.addEventListener("depth-boost-text", ({ detail }) => {
  const path = pathTo(detail.node);
  // Another tab may be open by now.
  if (!isOurs(path.at(-1))) return;
  texts.set(path.at(-1), detail.text);
  for (const node of path) {
    if (!views.has(node)) views.set(node, addTextView(node));
    if (node.subgraph) views.get(node).showInBody();
    node.setDirtyCanvas(true, true);
  }
});

// Or a notice about one file would stay for another.
api.addEventListener("executing", ({ detail }) => texts.delete(pathTo(detail).at(-1)));
