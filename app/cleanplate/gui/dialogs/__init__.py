"""The dialogs for exporting and for faults."""
