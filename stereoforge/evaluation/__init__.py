"""Metrics, scoring and reports."""
