"""Django's PostgreSQL back end, made to behave as our SQLite does."""
