// Whether what feeds a node has changed since the run that made its pictures.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { linkTo, paths, promptId } from "./view.js";

// By a node's id in the prompt, for the run that is going on; and by a run's pictures, for good.
let atStart = new Map();
const atRun = new Map();

const settingsOf = (node) => [
  node.type,
  node.mode,
  node.widgets?.filter((each) => each.serialize !== false && each.options?.serialize !== false).map((each) => each.value),
  node.subgraph?.nodes.map(settingsOf),
];

/** All that is wired to these inputs of the path's last node, however far up. */
function sourcesOf(path, slots = path.at(-1).inputs.keys(), seen = new Set()) {
  const node = path.at(-1);
  const outer = path.slice(0, -1);
  return [...slots].flatMap((slot) => {
    const link = linkTo(node, slot);
    if (!link) return [];
    if (link.originIsIoNode) return sourcesOf(outer, [link.origin_slot], seen);
    const origin = node.graph.getNodeById(link.origin_id);
    const wire = [node.inputs[slot].name, String(link.origin_id), link.origin_slot];
    if (!origin || seen.has(origin)) return [wire];
    return [wire, settingsOf(origin), sourcesOf([...outer, origin], undefined, seen.add(origin))];
  });
}

const summaryOf = (path) => JSON.stringify(sourcesOf(path));

export function isOutOfDate(path, run) {
  const then = atRun.get(JSON.stringify(run.pictures));
  return then !== undefined && then !== summaryOf(path);
}

api.addEventListener("execution_start", () => {
  const shown = paths(app.rootGraph).filter((path) => path.at(-1).widgets?.some((each) => each.name === "picker"));
  atStart = new Map(shown.map((path) => [promptId(path), summaryOf(path)]));
});

api.addEventListener("executed", ({ detail }) => {
  const run = detail.output?.picker?.[0];
  if (run) atRun.set(JSON.stringify(run.pictures), atStart.get(String(detail.node)));
});
