"""The names of still pictures, which the window needs before it loads any reader."""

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
