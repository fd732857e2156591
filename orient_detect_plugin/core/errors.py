"""The error that the dock shows as it is."""


class PluginError(Exception):
    """One sentence with the cause and the cure."""
