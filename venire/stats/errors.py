"""The one error that the statistics raise."""


class DataError(ValueError):
    """The tables or arguments cannot be analysed. The message says why."""
