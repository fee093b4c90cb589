"""Scorers: how well a job suits a seeker, crowding aside."""
