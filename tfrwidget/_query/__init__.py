"""Filters, sorts and finding records."""
