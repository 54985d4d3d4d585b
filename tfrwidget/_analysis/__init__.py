"""The owner of a dataset's scans, caches and jobs.

The API, the widget and the command line ask an `Analysis` for a job, and only differ in how they
step it. The packages below supply accumulators, and never start a scan themselves.
"""
