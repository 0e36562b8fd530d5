"""Opening a dump, an evidence core or a running kernel, with its symbols and types."""
