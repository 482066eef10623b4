// A Split Into Crops that was saved without a batch size sent one crop at a time, and its depth node may need that.
import { app } from "../../scripts/app.js";

app.registerExtension({
  name: "DepthBoost.batchSize",
  beforeRegisterNodeDef(nodeType, definition) {
    if (definition.name !== "DepthBoostSplitCrops") return;
    const { onConfigure } = nodeType.prototype;
    nodeType.prototype.onConfigure = function (saved) {
      onConfigure?.call(this, saved);
      const index = this.widgets.findIndex((widget) => widget.name === "batch_size");
      if (typeof saved.widgets_values?.[index] !== "number") this.widgets[index].value = 1;
    };
  },
});
