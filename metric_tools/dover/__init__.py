"""Visual quality for the reference profile: the technical branch of DOVER++."""
