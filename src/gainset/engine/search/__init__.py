"""The one walk over the tree of projected transactions, and what collects its finds."""
