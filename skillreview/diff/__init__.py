"""Compares two texts: align the lines, mark the changed words, then cut into hunks."""
