"""`probe` (docs/probe.md): scores altered copies of clips, to find what each metric notices."""
