"""A library of skills as files, on disk or in a commit."""
