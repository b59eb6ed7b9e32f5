"""Items that regional experts write, confirm and translate."""
