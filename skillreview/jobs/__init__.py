"""Slow work. Each job is safe to run twice, and to kill at any point."""
