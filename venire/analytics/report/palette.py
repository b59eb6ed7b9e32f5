"""The colours of pools and judges."""

# The first six are Okabe and Ito's, which colour-blind readers can tell apart. No longer list can
# promise that, so charts also name every pool. All show on both light and dark pages.
POOL_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6bd0"),
    *("#999933", "#aa4499", "#44aa99", "#cc6677", "#a9763c", "#6699cc", "#3d8b37"),
    *("#ee8866", "#b08be0", "#dd3355", "#2a8a9d", "#77b255", "#a5877f"),
)
JUDGE_COLOUR = "#7c828d"


def pool_colour(index: int) -> str:
    """The colour of the pool at this place in the study's order, as `#rrggbb`."""
    return POOL_COLOURS[index % len(POOL_COLOURS)]
