"""report.html (docs/report.md): a run's standings, and the samples behind each figure."""

from multiref_compass.report.writing import write_draft_report, write_report

__all__ = ["write_draft_report", "write_report"]
