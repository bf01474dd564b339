"""The database: its schema, its connections, and copies of it."""
