"""Users' files: text, tables, tags and XML."""
