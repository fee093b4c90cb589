"""A list at request time."""
