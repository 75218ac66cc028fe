# The highest 32-bit float.
_NAME_HIGHEST = 3.4028234663852886e38

# 2 ** 29 + 1 where floats have 64 bits. On most boards they have 32, and need no rounding.
_NAME_SPLITTER = 536870913.0 if float(16777217) != 16777216.0 else 1.0
