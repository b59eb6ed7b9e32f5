"""Apart from `exports`, so that the command line can list them before Django has started."""

TABLE_NAMES = (
    *("ratings", "judgments", "items", "results", "raters", "checks", "gaps", "norms"),
    *("ensembles", "predictions"),
)
