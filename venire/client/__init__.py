"""A Venire server from Python: studies from DataFrames, and their tables as DataFrames."""

from venire.client.client import Client
from venire.client.errors import JudgeStoppedError, VenireError
from venire.client.study import ImportSummary, Study

__all__ = ["Client", "ImportSummary", "JudgeStoppedError", "Study", "VenireError"]
