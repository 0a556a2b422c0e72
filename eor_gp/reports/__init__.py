"""Results as text and LaTeX."""
