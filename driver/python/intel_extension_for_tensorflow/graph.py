"""Reserved for graph operations; the API defines none."""
