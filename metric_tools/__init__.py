"""What runs inside the images: shared modules here, then one folder a tool.

Nothing here imports the runner. The public interface is the JSON contract (docs/contract.md).
"""
