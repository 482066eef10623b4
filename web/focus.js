// The lens nodes' pickers. Between runs they show what will be sharp, by the lens's own rules in boost_core/lens.
import { registerPicker } from "./picker.js";

const INPUTS = [
  "focus_by",
  "focus_x",
  "focus_y",
  "focus",
  "blur",
  "sharp_zone",
  "near_blur",
  "far_blur",
  "keep_matte_sharp",
];
const POINT = ["focus_x", "focus_y"];
// The guide's channels.
const [DEPTH, MATTE, FOCUS_MASK] = [0, 1, 2];
// A point's focus is the median over this share of the short side around it.
const POINT_SHARE = 0.004;
// Red, green, blue and opacity of what covers the parts that will blur. It shows on night and on snow alike.
const VEIL = [60, 80, 170, 205];
const PULL_COLOUR = "#33d6ff";

const guides = new WeakMap();

/** A picture's pixels, read only once, and a canvas of their size. */
function readGuide(picture) {
  if (!guides.has(picture)) {
    const context = new OffscreenCanvas(picture.width, picture.height).getContext("2d", { willReadFrequently: true });
    context.drawImage(picture, 0, 0);
    guides.set(picture, { context, guide: context.getImageData(0, 0, picture.width, picture.height) });
  }
  return guides.get(picture);
}

function medianDepth({ data, width, height }, isChosen) {
  const levels = [];
  for (let index = 0; index < width * height; index++) {
    if (isChosen(index % width, Math.floor(index / width), data[4 * index + FOCUS_MASK]))
      levels.push(data[4 * index + DEPTH]);
  }
  return Uint8Array.from(levels).sort()[(levels.length - 1) >> 1] / 255;
}

function findFocus(guide, mode, inputs) {
  if (mode === "value") return inputs.focus;
  if (mode === "mask") return medianDepth(guide, (x, y, mask) => mask > 127);
  const radius = Math.round(POINT_SHARE * Math.min(guide.width, guide.height));
  const [left, top] = [inputs.focus_x * (guide.width - 1), inputs.focus_y * (guide.height - 1)].map(Math.round);
  return medianDepth(guide, (x, y) => Math.abs(x - left) <= radius && Math.abs(y - top) <= radius);
}

/** From 0 to 1, for each of the guide's levels. */
function softnessByLevel(focus, inputs, longSide) {
  return Array.from({ length: 256 }, (_, level) => {
    const beyond = Math.max(0, Math.abs(level / 255 - focus) - inputs.sharp_zone / 2);
    const radius = beyond * (inputs.blur / 100) * longSide * (level / 255 > focus ? inputs.near_blur : inputs.far_blur);
    const share = Math.min(1, radius / (longSide / 1000 + 0.5));
    return share * share * (3 - 2 * share);
  });
}

function drawVeil(picture, mode, inputs, longSide) {
  const { context, guide } = readGuide(picture);
  const softness = softnessByLevel(findFocus(guide, mode, inputs), inputs, longSide);
  const veil = new ImageData(guide.width, guide.height);
  for (let index = 0; index < veil.data.length; index += 4) {
    const kept = inputs.keep_matte_sharp ? guide.data[index + MATTE] / 255 : 0;
    veil.data.set(VEIL, index);
    veil.data[index + 3] *= softness[guide.data[index + DEPTH]] * (1 - kept);
  }
  context.putImageData(veil, 0, 0);
  return context.canvas;
}

function drawFocus(view, pictures, inputs, run) {
  const mode = inputs.focus_by === "auto" ? (run.has_focus_mask ? "mask" : "point") : inputs.focus_by;
  const unchanged = INPUTS.every((name) => inputs[name] === run.inputs[name]);
  view.show(unchanged ? pictures.result : pictures.photo);
  if (mode === "mask" && !run.has_focus_mask) return "Run to focus on the mask";
  if (!unchanged) view.show(drawVeil(pictures.guide, mode, inputs, run.long_side));
  if (mode === "point") view.ring(inputs.focus_x, inputs.focus_y);
  if (mode === "point" && view.wired.some((name) => POINT.includes(name))) return "The focus point is wired";
  return unchanged
    ? `Click to focus. Blur: up to ${run.largest_radius.toFixed(1)} px`
    : "The clear parts will be sharp. Run to blur";
}

const focusOn = (focus_x, focus_y) => ({ focus_x, focus_y, focus_by: "point" });

registerPicker("DepthBoostDepthOfField", {
  inputs: INPUTS,
  beforeRun: "Run once, then click here to focus",
  showsOnSubgraphs: true,
  pick: focusOn,
  draw: drawFocus,
});

registerPicker("DepthBoostVideoDepthOfField", {
  inputs: [...INPUTS, "pull_by", "pull_x", "pull_y"],
  beforeRun: "Run once, then click the first frame here to focus",
  pick: (x, y, inputs, event) => (event.shiftKey ? { pull_x: x, pull_y: y, pull_by: "point" } : focusOn(x, y)),
  draw(view, pictures, inputs, run) {
    const caption = drawFocus(view, pictures, inputs, run);
    if (inputs.pull_by === "point") view.ring(inputs.pull_x, inputs.pull_y, PULL_COLOUR);
    // One line, or the picture would move under the pointer.
    return caption.startsWith("Click") ? "Click to focus. Shift-click to pull the focus" : caption;
  },
});
