"""The questions that can be asked of transactions."""
