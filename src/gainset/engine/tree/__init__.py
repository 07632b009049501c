"""The tree of projected transactions that the utility and cost searches both walk."""
