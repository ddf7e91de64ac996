"""The pictures. Only `plot` may be imported without matplotlib."""
