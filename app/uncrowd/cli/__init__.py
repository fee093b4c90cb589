"""The uncrowd command."""
