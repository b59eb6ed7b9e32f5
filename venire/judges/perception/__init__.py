"""Does a judge look at the picture? Counterfactuals, the audit, and training."""
