"""The pages that annotators see. Each works as a plain HTML form."""
