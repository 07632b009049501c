"""Validated values in arrays. Nothing here reads or writes a file."""
