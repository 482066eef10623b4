// The host offers its mask editor on any node that shows a picture, but what is painted there reaches only Load Image.
import { app } from "../../scripts/app.js";
import { element } from "./view.js";

const NODE = "DepthBoostPhoto";
const CHECK_MS = 200;
// Its button above a selected node, its line in a menu, and its button on a picture in Nodes 2.0.
const WHILE_SELECTED = String.raw`:is(button, li):has(.icon-\[comfy--mask\])`;
const onPicture = (node) => `.lg-node[data-node-id="${CSS.escape(node.id)}"] .actions > :first-child:not(:only-child)`;

function hiddenButtons() {
  const photos = app.canvas.graph?.findNodesByType(NODE) ?? [];
  const selectors = [...photos.map(onPicture), ...(photos.some((node) => node.selected) ? [WHILE_SELECTED] : [])];
  return selectors.length ? `${selectors.join()} { display: none !important }` : "";
}

app.registerExtension({
  name: "DepthBoost.photo",
  nodeCreated(node) {
    if (node.comfyClass !== NODE) return;
    const { getExtraMenuOptions } = node;
    node.getExtraMenuOptions = function (canvas, options) {
      const more = getExtraMenuOptions?.call(this, canvas, options);
      options.splice(0, Infinity, ...options.filter((each) => !each?.content?.includes("MaskEditor")));
      return more;
    };
  },
  setup() {
    const style = document.head.appendChild(element("style", ""));
    setInterval(() => {
      const rules = hiddenButtons();
      if (style.textContent !== rules) style.textContent = rules;
    }, CHECK_MS);
  },
});
