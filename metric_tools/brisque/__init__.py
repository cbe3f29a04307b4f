"""Visual quality for the lite profile: BRISQUE, averaged over a few frames."""
