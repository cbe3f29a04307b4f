"""Whether the sounds that a row asks for are heard, by YAMNet."""
