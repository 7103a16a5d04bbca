"""The flight model: arrays of fixes in, flights out. It knows nothing of CouchDB or the clock."""

from skyloft.flights.model.analysis import Analysis, Course, analyse
from skyloft.flights.model.bounds import Bound
from skyloft.flights.model.cleaning import REASONS

__all__ = ["REASONS", "Analysis", "Bound", "Course", "analyse"]
