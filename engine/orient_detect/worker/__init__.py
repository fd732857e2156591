"""The engine as the plugin's child process. docs/architecture.md lists its messages."""
