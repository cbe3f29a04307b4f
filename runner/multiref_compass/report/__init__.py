"""report.html (docs/report.md): a run's standings, and the samples behind each figure."""

from multiref_compass.report.writing import write_report

__all__ = ["write_report"]
