// The depth-of-field node's preview. A click on it sets the focus point.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const NODE = "DepthBoostDepthOfField";
const SVG = "http://www.w3.org/2000/svg";

function element(tag, attributes) {
  const created = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
  return created;
}

function addPicker(node) {
  const widget = (name) => node.widgets.find((each) => each.name === name);
  // An SVG letterboxes the picture and keeps the ring on it, at any node size and canvas zoom.
  const frame = element("svg", { class: "depth-boost-focus", width: "100%", height: "100%" });
  const hint = element("text", { x: "50%", y: "50%", fill: "#999", "font-size": 13, "text-anchor": "middle" });
  const picture = element("image", { style: "cursor: crosshair" });
  const ring = element("circle", { r: "2%", fill: "none", stroke: "#ffd633", "stroke-width": "0.5%" });
  hint.textContent = "Run once, then click here to focus";
  ring.style.pointerEvents = "none";
  frame.append(hint);

  function drawRing() {
    const mode = widget("focus_by").value;
    const byPoint = mode === "point" || (mode === "auto" && !node.isInputConnected(node.findInputSlot("focus_mask")));
    ring.setAttribute("cx", `${100 * widget("focus_x").value}%`);
    ring.setAttribute("cy", `${100 * widget("focus_y").value}%`);
    ring.style.display = byPoint ? "" : "none";
  }

  function set(name, value) {
    widget(name).value = value;
    widget(name).callback(value);
  }

  for (const name of ["focus_by", "focus_x", "focus_y"]) {
    const callback = widget(name).callback;
    widget(name).callback = function (...values) {
      callback?.apply(this, values);
      drawRing();
    };
  }

  picture.addEventListener("click", (event) => {
    const box = picture.getBoundingClientRect();
    const share = (offset, length) => Math.round(1000 * Math.min(1, Math.max(0, offset / length))) / 1000;
    set("focus_x", share(event.clientX - box.left, box.width));
    set("focus_y", share(event.clientY - box.top, box.height));
    set("focus_by", "point");
    node.graph.setDirtyCanvas(true);
  });

  const onExecuted = node.onExecuted;
  node.onExecuted = function (output) {
    onExecuted?.call(this, output);
    if (!output?.focus_preview) return;
    const loaded = new Image();
    loaded.onload = () => {
      frame.setAttribute("viewBox", `0 0 ${loaded.width} ${loaded.height}`);
      picture.setAttribute("href", loaded.src);
      frame.replaceChildren(picture, ring);
      drawRing();
    };
    loaded.src = api.apiURL(`/view?${new URLSearchParams(output.focus_preview[0])}`);
  };

  const holder = document.createElement("div");
  holder.append(frame);
  // It is a view, not a value: saved workflows and prompts must not hold it.
  node.addDOMWidget("focus_preview", "preview", holder, { serialize: false, getMinHeight: () => 180 }).serialize = false;
}

app.registerExtension({
  name: "DepthBoost.focus",
  nodeCreated(node) {
    if (node.comfyClass === NODE) addPicker(node);
  },
});
