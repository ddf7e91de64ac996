"""From a completion to its steps: think tags, answer marks and sentences."""
