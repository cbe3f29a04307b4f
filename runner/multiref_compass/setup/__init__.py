"""Getting a machine ready: checking it, and building, fetching and exporting the tools."""
