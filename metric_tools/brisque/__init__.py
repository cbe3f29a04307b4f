"""Visual quality for the lite profile: BRISQUE, with measures of the faults that it misses."""
