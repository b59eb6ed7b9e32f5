"""Models that fill in the same form as people: providers, prompts and runs."""
