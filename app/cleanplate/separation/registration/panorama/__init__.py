"""The whole scene of a shot, in one picture."""

from cleanplate.separation.registration.panorama.stitching import panorama_of

__all__ = ["panorama_of"]
