"""Comparing policies on held-out events, and the report."""
