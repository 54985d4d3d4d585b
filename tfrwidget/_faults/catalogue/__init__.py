"""The catalogue of faults: every code, the data that describes each fault, and its wording.

A module holds one family of faults. Each fault is a small dataclass that a detector fills in, and
its `finding` method is the one place where that fault is put into words.
"""
