"""The runner's side of judging: which model, with which key, at what cost."""
