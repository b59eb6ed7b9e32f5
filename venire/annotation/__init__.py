"""Studies, items, pools, assignment, ratings and the pages that annotators see."""
