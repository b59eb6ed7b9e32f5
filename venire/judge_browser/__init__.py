"""The Judges tab: every judge and version, its prompt, and what an edit mended and broke."""
