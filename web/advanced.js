// The classic canvas shows every advanced input. Where a workflow has folded them away, as the templates have, it now
// does as Nodes 2.0 does, and the node's menu has Show Advanced.
import { app } from "../../scripts/app.js";
import { isOurs } from "./view.js";

function foldAdvanced(node) {
  for (const widget of node.widgets ?? []) widget.advanced = widget.options?.advanced;
  // The host would leave a gap for each.
  node.getLayoutWidgets = () =>
    (node.widgets ?? []).filter((each) => !each.hidden && (node.showAdvanced || !each.advanced));
}

app.registerExtension({
  name: "DepthBoost.advanced",
  nodeCreated(node) {
    if (!isOurs(node)) return;
    // As it is loaded, before the host makes it tall enough for every input.
    const { onConfigure } = node;
    node.onConfigure = function (...given) {
      if (node.showAdvanced !== undefined) foldAdvanced(node);
      return onConfigure?.apply(this, given);
    };
  },
});
