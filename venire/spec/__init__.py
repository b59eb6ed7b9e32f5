"""The study file, the question types and the table formats. No Django."""
