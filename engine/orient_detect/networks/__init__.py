"""The torch networks. Detection on a CPU never imports this package."""
