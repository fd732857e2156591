"""The Processing algorithms. They send the engine the same requests as the dock."""
