"""Comparing policies on a portal's own data, and the report on it."""
