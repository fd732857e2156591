"""What the plugin does, with no widgets."""
