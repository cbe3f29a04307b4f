"""The stored record of a run: its folder, its one reader, and how two runs differ."""
