"""A page on this machine that asks the questions."""
