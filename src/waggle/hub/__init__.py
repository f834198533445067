"""The team server. All of its state is in PostgreSQL, so any number of hubs can serve one database."""
