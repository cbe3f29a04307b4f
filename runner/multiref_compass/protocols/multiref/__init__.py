"""MultiRef-Compass on the common runner: what `evaluate` does (docs/running.md)."""
