"""MultiRef-Compass: its judged metrics, and how its prompts and references are read."""
