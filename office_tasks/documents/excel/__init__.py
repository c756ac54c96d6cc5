"""Excel workbooks: as text, compared, edited and calculated.

The sheets' XML is streamed. openpyxl needs two slow passes for values and formulas, and drops what it does
not know on saving. calamine has no formulas and allocates the whole rectangle around a stray cell.
"""
