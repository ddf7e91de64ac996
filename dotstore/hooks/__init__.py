"""The hooks, what they return, and how plugins are found."""
