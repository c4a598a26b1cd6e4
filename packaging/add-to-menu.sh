#!/bin/sh
# Adds this bundle, where it now lies, to this user's application menu and "Open with" list.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps"
cp "$here/cleanplate.svg" "$data/icons/hicolor/scalable/apps/"

# A desktop entry escapes a quoted command once, and then escapes its backslashes again.
program=$(printf '%s' "$here/cleanplate" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/cleanplate.desktop"
    printf 'Exec="%s" %%F\n' "$program"
} >"$data/applications/cleanplate.desktop"

if command -v update-desktop-database >/dev/null; then
    update-desktop-database "$data/applications"
fi
echo "Cleanplate is in the application menu."
