"""Mergeable accumulators of statistics."""
