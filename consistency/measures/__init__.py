"""Pure functions from replies to estimates."""
