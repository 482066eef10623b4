// Paint Mask's brush. nodes/paint.py describes the strokes, and draws them again for the mask.
import { app } from "../../scripts/app.js";
import { registerPicker } from "./picker.js";

const NODE = "DepthBoostPaintMask";
const PAINT = { strokeStyle: "#ff2d55", lineCap: "round", lineJoin: "round" };
// A stroke gains a point once the pointer has moved this share of the brush's width.
const SPACING = 0.05;

const parse = (text) => JSON.parse(text || "[]");

const counted = (strokes) => `${strokes.length} stroke${strokes.length === 1 ? "" : "s"}`;

function extended(x, y, inputs, event, run) {
  const strokes = parse(inputs.strokes);
  if (event.type === "pointerdown" || !strokes.length)
    strokes.push({ width: inputs.brush, erases: event.shiftKey, points: [], photo: run.photo });
  const { points, width } = strokes.at(-1);
  const moved = points.length ? Math.hypot(x - points.at(-1)[0], y - points.at(-1)[1]) : Infinity;
  if (moved > (SPACING * width) / 100) points.push([x, y]);
  return { strokes: JSON.stringify(strokes) };
}

function drawStrokes(strokes, { width, height }) {
  const context = Object.assign(new OffscreenCanvas(width, height).getContext("2d"), PAINT);
  for (const stroke of strokes) {
    context.globalCompositeOperation = stroke.erases ? "destination-out" : "source-over";
    context.lineWidth = (stroke.width / 100) * Math.min(width, height);
    context.beginPath();
    // A line of no length is not drawn, so a dab gets a little.
    context.moveTo(stroke.points[0][0] * width + 0.01, stroke.points[0][1] * height);
    for (const [x, y] of stroke.points) context.lineTo(x * width, y * height);
    context.stroke();
  }
  return context.canvas;
}

registerPicker(NODE, {
  inputs: ["brush", "strokes"],
  beforeRun({ strokes }) {
    const held = parse(strokes);
    return held.length ? `It holds ${counted(held)}. Run to see them` : "Run once, then paint here";
  },
  pick: extended,
  draw(view, pictures, inputs, run) {
    view.show(pictures.result);
    const { true: others = [], false: own = [] } = Object.groupBy(parse(inputs.strokes), (stroke) =>
      run.other_photos.includes(stroke.photo),
    );
    view.context.globalAlpha = 0.5;
    view.show(drawStrokes(own, view.context.canvas));
    if (others.length) return `Not used: ${counted(others)} from another photo`;
    return "Drag to paint, with Shift to erase. Then run";
  },
});

app.registerExtension({
  name: "DepthBoost.paint",
  nodeCreated(node) {
    if (node.comfyClass !== NODE) return;
    const strokes = node.widgets.find((widget) => widget.name === "strokes");
    strokes.hidden = true;
    const adopted = () => JSON.stringify(parse(strokes.value).map((each) => ({ ...each, photo: undefined })));
    const buttons = { clear: () => "", "use all strokes on any photo": adopted };
    for (const [name, changed] of Object.entries(buttons))
      node.addWidget("button", name, null, () => (strokes.value = changed()), { serialize: false }).serialize = false;
  },
});
