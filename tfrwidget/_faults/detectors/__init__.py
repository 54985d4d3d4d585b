"""The detectors, a module for each family of faults. They measure, and write no sentences.

`diagnose` imports every module here, and runs what the decorators of `registry` have marked.
"""
