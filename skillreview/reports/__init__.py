"""Read-only answers for pages and commands, from the index and the mirror."""
