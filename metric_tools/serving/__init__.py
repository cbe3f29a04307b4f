"""A tool's side of the contract: its tool.toml, and the loop that answers requests."""
