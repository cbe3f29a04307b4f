"""`python -m metric_tools TOOL` serves the `service` of metric_tools/TOOL/tool.py.

Nothing in metric_tools imports the runner; its public interface is docs/contract.md. It has no
__init__.py, because import-linter then also checks a tool's folder that lacks one.
"""

import importlib
import os
import sys

from metric_tools.serving.serve import claim_stdout
from metric_tools.serving.spec import tool_spec

claim_stdout()  # before the tool's libraries are imported, since some print on import
# In ms. The torch for a CPU would keep idle threads spinning for 200, while a clip is decoded.
os.environ.setdefault("KMP_BLOCKTIME", "1")
os.environ.update(tool_spec(sys.argv[1]).variables)
importlib.import_module(f"metric_tools.{sys.argv[1]}.tool").service.serve()
