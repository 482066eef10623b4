"""The `depth-boost` command."""
