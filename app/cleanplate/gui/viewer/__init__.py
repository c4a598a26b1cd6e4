"""The pictures: playback, rendering, zoom and regions."""
