"""Policies that turn scores into one price per job. Arrays only."""
