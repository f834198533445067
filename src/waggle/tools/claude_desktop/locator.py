"""Where Claude Desktop is installed."""

from waggle.tools.locating import DesktopApp, Locator

LOCATOR: Locator = DesktopApp(
    bundles=("Claude.app",),
    windows=(
        "$PROGRAMFILES/WindowsApps/Claude_*/app/Claude.exe",
        "$LOCALAPPDATA/Microsoft/WindowsApps/Claude_*/Claude.exe",  # its alias, as few may list the folder above
        "$LOCALAPPDATA/AnthropicClaude/Claude.exe",
    ),
    linux=("/usr/bin/claude-desktop", "/usr/lib/claude-desktop/claude-desktop"),
    launcher="claude-desktop",
)
