// The pickers of Parallax and the stereo nodes: the photo, and the point that stays still or lies on the screen.
import { registerPicker } from "./picker.js";

function register(nodeId, what) {
  registerPicker(nodeId, {
    inputs: ["pivot_by", "pivot_x", "pivot_y"],
    beforeRun: `Run once, then click here on what ${what}`,
    showsOnSubgraphs: true,
    pick: (pivot_x, pivot_y) => ({ pivot_x, pivot_y, pivot_by: "point" }),
    draw(view, pictures, inputs) {
      view.show(pictures.result);
      if (inputs.pivot_by === "point") view.ring(inputs.pivot_x, inputs.pivot_y);
      return `Click what ${what}, and run`;
    },
  });
}

register("DepthBoostParallax", "stays still");
register("DepthBoostStereo", "lies on the screen");
register("DepthBoostVideoStereo", "lies on the screen");
