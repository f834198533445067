"""Where Codex Desktop is installed. It now goes by the name of ChatGPT, as does an app that only chats."""

from waggle.tools.locating import DesktopApp, Locator

LOCATOR: Locator = DesktopApp(
    bundles=("ChatGPT.app", "Codex.app"),
    bundle_id="com.openai.codex",
    windows=(
        "$PROGRAMFILES/WindowsApps/OpenAI.Codex_*/app/ChatGPT.exe",
        "$PROGRAMFILES/WindowsApps/OpenAI.Codex_*/app/Codex.exe",
    ),
    linux=("/usr/lib/chatgpt/ChatGPT",),
    launcher="chatgpt",
    version_file="resources/linux-package-metadata.json",
)
