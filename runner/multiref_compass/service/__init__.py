"""`Scorer` and `score`: a few clips at a time, on workers that stay."""
