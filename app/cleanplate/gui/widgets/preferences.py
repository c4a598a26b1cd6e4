"""What the window remembers from one start to the next."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths

_RECENT_FILES = 8


class Preferences:
    def __init__(self) -> None:
        ini, user = QSettings.Format.IniFormat, QSettings.Scope.UserScope
        self._store = QSettings(ini, user, "cleanplate", "window")

    def get(self, key: str, default: Any) -> Any:
        """The stored value, as the type of the default."""
        return self._store.value(key, default, type(default))

    def set(self, key: str, value: object) -> None:
        self._store.setValue(key, value)

    def flush(self) -> None:
        self._store.sync()

    def folder(self, purpose: str, default: Path | None = None) -> Path:
        """The folder last used for this purpose, if it is still there."""
        stored = self.get(f"folders/{purpose}", "")
        if stored and Path(stored).is_dir():
            return Path(stored)
        movies = Path(
            QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MoviesLocation)
        )
        return default or (movies if movies.is_dir() else Path.home())

    def remember_folder(self, purpose: str, folder: Path) -> None:
        self.set(f"folders/{purpose}", str(folder))

    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.get("recent", [])]

    def remember_file(self, path: Path) -> None:
        others = [other for other in self.recent_files() if other != path]
        self.set("recent", [str(file) for file in [path, *others][:_RECENT_FILES]])
