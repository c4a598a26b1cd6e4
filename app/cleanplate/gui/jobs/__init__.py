"""Running separations and exports in threads, each in its turn."""
