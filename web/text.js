// The text that our nodes show, in ComfyUI's own widget.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { element, growToFit, isOurs } from "./view.js";

// That widget's type, its padding, and its usual height.
const [LETTER_WIDTH, LINE_HEIGHT] = [6.6, 16];
const [SIDE_PADDING, END_PADDING] = [52, 36];
const LEAST_HEIGHT = 58;

const nodeOf = (id) => app.canvas.graph?.getNodeById(String(id).split(":").pop());
const textOf = (node) => isOurs(node) && node.widgets?.find((widget) => widget.name === "$$node-text-preview");

function heightOf(text, width) {
  const letters = (width - SIDE_PADDING) / LETTER_WIDTH;
  const shown = text.replaceAll(/&#\d+;/g, " ");
  const lines = shown.split("\n").reduce((sum, line) => sum + Math.ceil(line.length / letters), 0);
  return Math.max(LEAST_HEIGHT, lines * LINE_HEIGHT + END_PADDING);
}

// The host leaves a node's text until the next, so a notice about one file would stay for another.
api.addEventListener("executing", ({ detail }) => {
  const text = textOf(nodeOf(detail));
  if (text) text.value = "";
});

// It also gives any text two lines. Its widget is there once its own listener has run.
api.addEventListener("progress_text", ({ detail }) =>
  setTimeout(() => {
    const node = nodeOf(detail.nodeId);
    const text = textOf(node);
    if (!text) return;
    text.options.getMinHeight = () => heightOf(text.value, node.size[0]);
    if (text.options.getMinHeight() > LEAST_HEIGHT) growToFit(node);
  }),
);

// A newer host removes the text when the run ends, just as a notice or an error is wanted. So it is given again.
const lastTexts = new Map();
api.addEventListener("progress_text", ({ detail }) => lastTexts.set(nodeOf(detail.nodeId), detail));
for (const end of ["execution_success", "execution_error", "execution_interrupted"])
  api.addEventListener(end, () =>
    setTimeout(() => {
      for (const [node, { nodeId, text }] of [...lastTexts])
        if (isOurs(node) && node === nodeOf(nodeId) && !textOf(node))
          api.dispatchCustomEvent("progress_text", { nodeId, text });
      lastTexts.clear();
    }),
  );

// And it breaks lines in the middle of a word.
const BOX = String.raw`.max-h-\[200px\]:has(> div > .break-all > span)`;
const textContent = `${BOX} { max-height: none } ${BOX} .break-all { word-break: normal; overflow-wrap: anywhere }`;
document.head.append(element("style", "", { textContent }));
