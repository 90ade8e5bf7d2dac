"""One HTML page that shows where a model goes wrong."""

from seqlab.reports.page import Report, report

__all__ = ["Report", "report"]
