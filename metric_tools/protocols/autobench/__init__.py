"""VideoAutoBench: what the tested model and the judge are shown, and the points."""
