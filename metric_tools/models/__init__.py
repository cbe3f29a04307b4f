"""Finding, checking and loading networks and their weights."""
