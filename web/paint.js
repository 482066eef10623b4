// Paint Mask's brush. nodes/paint.py describes the strokes, and draws them again for the mask.
import { app } from "../../scripts/app.js";
import { registerPicker } from "./picker.js";

const NODE = "DepthBoostPaintMask";
const PAINT = { strokeStyle: "#ff2d55", lineCap: "round", lineJoin: "round" };
// A stroke gains a point once the pointer has moved this share of the brush's width.
const SPACING = 0.05;

const parse = (text) => JSON.parse(text || "[]");

function extended(x, y, inputs, event) {
  const strokes = parse(inputs.strokes);
  if (event.type === "pointerdown" || !strokes.length)
    strokes.push({ width: inputs.brush, erases: event.shiftKey, points: [] });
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
  beforeRun: "Run once, then paint here",
  pick: extended,
  draw(view, pictures, inputs) {
    view.show(pictures.result);
    view.context.globalAlpha = 0.5;
    view.show(drawStrokes(parse(inputs.strokes), view.context.canvas));
    return "Drag to paint, with Shift to erase. Then run";
  },
});

app.registerExtension({
  name: "DepthBoost.paint",
  nodeCreated(node) {
    if (node.comfyClass !== NODE) return;
    const strokes = node.widgets.find((widget) => widget.name === "strokes");
    strokes.hidden = true;
    node.addWidget("button", "clear", null, () => (strokes.value = ""), { serialize: false }).serialize = false;
  },
});
