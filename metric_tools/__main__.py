"""`python -m metric_tools TOOL` serves the `service` of metric_tools/TOOL/tool.py."""

import importlib
import sys

from metric_tools.serving.serve import claim_stdout

claim_stdout()  # before the tool's libraries are imported, since some print on import
importlib.import_module(f"metric_tools.{sys.argv[1]}.tool").service.serve()
