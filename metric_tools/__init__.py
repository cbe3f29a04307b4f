"""What runs inside the images: the shared folders, and one folder a tool.

Nothing here imports the runner. The public interface is the JSON contract (docs/contract.md).
"""
