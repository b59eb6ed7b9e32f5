"""Charts as SVG. They draw what they are given and compute no statistic."""
