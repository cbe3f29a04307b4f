"""`Scorer`, `score` and `serve`: clips as they come, on workers that stay."""
