"""Detectors of faults in a dataset, and the catalogue of their codes."""
