"""The exact search for high-utility itemsets. docs/architecture.md explains it."""
