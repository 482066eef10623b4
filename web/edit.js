// Depth Edit's picker: the repaired map, and the point whose depth is matched.
import { registerPicker } from "./picker.js";

const matches = (inputs) => inputs.action === "match point";

registerPicker("DepthBoostEdit", {
  inputs: ["action", "point_x", "point_y"],
  beforeRun: "Run to see the map",
  pick: (point_x, point_y, inputs) => (matches(inputs) ? { point_x, point_y } : {}),
  draw(view, pictures, inputs) {
    view.show(pictures.result);
    if (!matches(inputs)) return "The edited map";
    view.ring(inputs.point_x, inputs.point_y);
    return "Click the depth to match, and run";
  },
});
