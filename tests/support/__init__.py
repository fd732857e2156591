"""What the engine and training tests share."""
