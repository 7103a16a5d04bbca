"""Where a balloon will come down, from the winds that it measured itself."""

from skyloft.flights.prediction.landing import predict

__all__ = ["predict"]
