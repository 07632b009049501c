"""Charts, the report and the explorer."""
