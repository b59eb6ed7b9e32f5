"""The report's first screen: which judge to use for which pool."""
