"""The folder that holds a fit: writing it, and reading it back."""
