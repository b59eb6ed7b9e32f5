"""Studies with known truth, and plans for real ones."""
