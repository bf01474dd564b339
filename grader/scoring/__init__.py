"""Metrics, intervals and ties, as plain functions over arrays."""
