"""What a person can do. Pages and commands share these. None writes to git."""
