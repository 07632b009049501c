"""Patterns that predict a label."""
