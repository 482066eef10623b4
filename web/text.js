// ComfyUI leaves a node's text until the next, so a notice about one file would stay for another.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

api.addEventListener("executing", ({ detail }) => {
  const node = app.canvas.graph?.getNodeById(String(detail).split(":").pop());
  if (!node?.constructor.nodeData?.category.startsWith("Depth Boost")) return;
  const text = node.widgets?.find((widget) => widget.name === "$$node-text-preview");
  if (text) text.value = "";
});
