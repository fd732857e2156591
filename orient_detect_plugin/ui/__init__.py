"""Widgets: they show state and pass on what the user asks for."""
