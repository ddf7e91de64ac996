"""Build and run graphs of thought from Python, and record them as they happen."""
