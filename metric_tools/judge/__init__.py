"""The judged metrics: rubrics, the arithmetic on their verdicts, and the remote providers."""
