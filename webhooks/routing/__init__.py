"""Routes: further targets, each with a filter and a map."""
