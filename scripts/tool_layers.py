"""An import-linter contract of layers, in which TOOLS stands for each folder with a tool.toml."""

from pathlib import Path

from importlinter.contracts.layers import LayersContract

SOURCE = Path(__file__).parents[1] / "metric_tools"


class ToolLayers(LayersContract):
    def __init__(self, name, session_options, contract_options):
        tools = " | ".join(sorted(path.parent.name for path in SOURCE.glob("*/tool.toml")))
        layers = [layer.replace("TOOLS", tools) for layer in contract_options["layers"]]
        super().__init__(name, session_options, contract_options | {"layers": layers})
