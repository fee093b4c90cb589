"""Solving on a schedule and on request."""
