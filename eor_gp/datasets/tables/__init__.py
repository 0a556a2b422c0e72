"""Tables as people write them, read into titled columns."""
