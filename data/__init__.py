"""Measurements and emulator weights."""
