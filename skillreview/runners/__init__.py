"""Runs what a repository supplies, under limits: scripts, and patterns."""
