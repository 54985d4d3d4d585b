"""A trace, as the Pipeline tab draws it."""
