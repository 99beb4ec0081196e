"""Users' tables in, files out."""
