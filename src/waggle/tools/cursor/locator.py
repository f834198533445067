"""Where Cursor is installed: the editor, or else its terminal agent."""

from waggle.tools.locating import Cli, DesktopApp, Either, Locator

LOCATOR: Locator = Either(
    DesktopApp(
        bundles=("Cursor.app",),
        windows=("$LOCALAPPDATA/Programs/cursor/Cursor.exe", "$PROGRAMFILES/cursor/Cursor.exe"),
        linux=("/usr/share/cursor/cursor", "/opt/[Cc]ursor/cursor", "~/Applications/[Cc]ursor*.AppImage"),
        launcher="cursor",
        version_file="resources/app/product.json",
    ),
    Cli("cursor-agent", "curl -fsS https://cursor.com/install | bash"),
)
