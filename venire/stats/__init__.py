"""Statistics and the simulator: DataFrames in, DataFrames out. No Django."""
