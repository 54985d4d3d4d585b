"""Resumable passes over records: the scan, sampling and workers."""
