"""Text tables: one reader, and the formats that are built on it."""
