"""Tokens and features that several plugins share. All but `steps` load numpy: import them late."""
