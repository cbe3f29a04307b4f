"""report.html (docs/report.md): a run's standings, and the samples behind each figure."""

from multiref_compass.leaderboard.report.writing import write_report, write_report_with

__all__ = ["write_report", "write_report_with"]
