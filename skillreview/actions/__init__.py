"""What a person can do. Pages and commands share these, and they write only to the database."""
