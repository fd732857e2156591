"""Teach a light VODet what a network twenty times its size learns from the same labels."""
