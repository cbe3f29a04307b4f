"""VideoAutoBench on the common runner (docs/autobench.md)."""
