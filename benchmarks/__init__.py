"""Each module here is one benchmark, which ``python dev.py bench NAME`` runs."""
