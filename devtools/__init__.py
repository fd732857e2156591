"""What dev.py does. Only the standard library is at hand, unless a module says otherwise."""
