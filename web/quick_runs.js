// A newer host drops the outputs that arrive before it has noted their job, as all those of a cached run can.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { isOurs, outputKey, paths, promptId } from "./view.js";

const early = new Map();

api.addEventListener("promptQueueing", () => early.clear());
api.addEventListener("executed", ({ detail }) => early.set(String(detail.node), detail.output));
api.addEventListener("promptQueued", () => {
  for (const path of paths(app.rootGraph)) {
    const output = early.get(promptId(path));
    if (output && isOurs(path.at(-1))) app.nodeOutputs[outputKey(path.at(-1))] = output;
  }
});
