"""Payload configurations, which turn sentences into named readings, and habitat's flights."""

from skyloft.archive.configurations.catalogue import TYPES
from skyloft.archive.configurations.describing import warnings
from skyloft.archive.configurations.records import Configuration, FlightName, Report
from skyloft.archive.configurations.store import Configurations

__all__ = ["TYPES", "Configuration", "Configurations", "FlightName", "Report", "warnings"]
