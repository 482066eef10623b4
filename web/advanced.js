// The classic canvas shows every advanced input. Where a workflow has folded them away, as the templates have, it now
// does as Nodes 2.0 does, and the node's menu has Show Advanced.
import { app } from "../../scripts/app.js";

app.registerExtension({
  name: "DepthBoost.advanced",
  loadedGraphNode(node) {
    if (node.showAdvanced === undefined || !node.constructor.category?.startsWith("Depth Boost")) return;
    for (const widget of node.widgets ?? []) widget.advanced = widget.options?.advanced;
    // The host would leave a gap for each.
    node.getLayoutWidgets = () =>
      (node.widgets ?? []).filter((each) => !each.hidden && (node.showAdvanced || !each.advanced));
  },
});
