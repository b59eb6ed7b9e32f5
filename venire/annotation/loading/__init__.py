"""Loading a study file: check everything, then store everything or nothing."""

from venire.annotation.loading.study import Loaded, loading_study

__all__ = ["Loaded", "loading_study"]
