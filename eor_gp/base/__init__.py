"""Cosmology, constants, tables, stored files, errors and executors."""
