"""The CSV that lists what to score: reading it, checking it and building it."""
