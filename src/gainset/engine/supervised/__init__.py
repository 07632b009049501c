"""The searches for patterns that predict a label."""
