"""A mended copy of a dataset: what to do about each fault, and the writing of it."""

from .copying import Destination
from .plan import RepairPlan, Tally, repairable_codes
from .remedies import repair_line

__all__ = ["Destination", "RepairPlan", "Tally", "repair_line", "repairable_codes"]
