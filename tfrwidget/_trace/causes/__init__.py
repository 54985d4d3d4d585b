"""Detectors that judge a traced pipeline, and write corrected lines in the user's own names."""
