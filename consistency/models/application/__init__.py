"""`http:FILE`: the user's own application, behind any JSON or streaming endpoint."""
