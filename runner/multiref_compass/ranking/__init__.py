"""From a finished run to figures: means, intervals, tests, the gate, agreement with labels."""
