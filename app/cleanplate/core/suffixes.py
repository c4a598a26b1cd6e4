"""Kinds of file by name, which are needed before any reader is loaded."""

TIFF_SUFFIXES = {".tif", ".tiff", ".btf"}
HEIF_SUFFIXES = {".heic", ".heif", ".hif"}
RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos"),
    *(".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw"),
}
PHOTO_SUFFIXES = {
    *TIFF_SUFFIXES,
    *RAW_SUFFIXES,
    *HEIF_SUFFIXES,
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp"),
    *(".avif", ".jp2", ".tga", ".pgm", ".ppm", ".pnm", ".dpx", ".exr"),
}
# Only for picking videos out of a folder. A file that is named is read whatever its suffix.
VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".mpg", ".mpeg", ".m2v"),
    *(".mts", ".m2ts", ".ts", ".vob", ".mxf", ".flv", ".3gp", ".ogv", ".dv", ".y4m", ".gif"),
    *(".h264", ".h265", ".hevc", ".mjpeg", ".ser", ".cine", ".nd2"),
)
