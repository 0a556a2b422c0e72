"""The published tables that `eor-gp reproduce` makes again."""
