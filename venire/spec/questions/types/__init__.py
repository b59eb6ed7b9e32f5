"""One question type per file."""
