"""Paths and URLs to bytes."""
