"""Voice timbre similarity by a speaker encoder."""
