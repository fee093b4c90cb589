"""The pipeline from a scored market to a plan."""
