"""Tables as people write them, read into columns whose titles are understood.

`reading.read_table` is the way in. A file becomes a `grid.Grid` of text cells: through `layout` if it is
text, with `splitting` and `header` for the lines and `latex` and `sheets` in front of it, or through
`formats` if it describes its own columns. `titles` and `units` then parse each title, `cells` each value,
and `table.TitledTable` holds the result.

The reader fails closed. Every part of a used column's title is understood, and every row of the table's
width is read, or else the table is refused with the line and the part at fault.
"""
