"""Runs a user's own input pipeline over its records, and finds out where and why it goes wrong."""
