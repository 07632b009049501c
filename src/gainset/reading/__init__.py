"""From a source to `Transactions`."""
