"""Outputs. Each is written whole or not at all."""
