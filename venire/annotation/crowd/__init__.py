"""Working with a paid crowd: the way in, panels, checks, flags and payment."""
