import os

# The window's tests drive real widgets, with or without a display, and without taking it over.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
