"""A gate for CI: whether one judge meets some requirements, and a summary in Markdown."""
