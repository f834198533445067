"""Where people keep their keys, so that code which an agent wrote can be kept from them."""

import re
from pathlib import Path

from waggle.executor import Env
from waggle.tools.environment import home

_IN_HOME = """
    .ssh .gnupg .aws .azure .kube .docker .oci .1password .password-store .vault-token .netrc .git-credentials .pgpass
    .my.cnf .npmrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings.xml
    .gradle/gradle.properties .terraform.d/credentials.tfrc.json .cache/huggingface/token
    .env .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .mozilla
    .cache/huggingface/stored_tokens
    .claude .claude.json .codex .cursor .hermes .openclaw .gemini .copilot .waggle Library/Keychains Library/Cookies
"""
_IN_CONFIG = (
    "gh glab-cli gcloud op rclone sops git/credentials github-copilot Claude Cursor opencode google-chrome chromium"
)
_IN_DATA = "keyrings opencode"
_NAMED_BY = """
    CLAUDE_CONFIG_DIR CODEX_HOME HERMES_HOME OPENCLAW_STATE_DIR OPENCLAW_CONFIG_PATH OPENCODE_CONFIG_DIR GNUPGHOME
    AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR XDG_RUNTIME_DIR
"""

_FOR_TOOLS = re.compile(
    r"(PATH|USER|LOGNAME|SHELL|LANG|LANGUAGE|TZ|NO_COLOR|CC|CXX|(C|CXX|CPP|LD)FLAGS|CPATH|SDKROOT|DEVELOPER_DIR)$"
    r"|GO(PATH|ROOT|BIN|FLAGS|MODCACHE|TOOLCHAIN|OS|ARCH)$|\w*(LIBRARY_PATH|CLASSPATH)$|XDG_(CONFIG|DATA)_"
    r"|LC_|PYTHON|PYTEST_|PYENV_|VIRTUAL_ENV|CONDA_|UV_PROJECT|UV_PYTHON|DJANGO_SETTINGS|NODE_|NVM_|VOLTA_|PNPM_|BUN_"
    r"|DENO_|COREPACK_|PLAYWRIGHT_|CARGO_|RUST|CGO_|JAVA_|JDK_|GRADLE_|MAVEN_|ANDROID_|DOTNET_|GEM_|RUBY|RBENV_|BUNDLE_"
    r"(PATH|GEMFILE)|RAILS_ENV|PERL|MIX_|ASDF_|MISE_|NIX_|PKG_CONFIG|CMAKE_"
)
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|SESSION", re.IGNORECASE)


def credential_paths(env: Env) -> list[Path]:
    """The usual places, whether or not they exist."""
    own = home(env)
    config = (own / ".config", own / "Library/Application Support", Path(env.get("XDG_CONFIG_HOME", "")))
    data = (own / ".local/share", Path(env.get("XDG_DATA_HOME", "")))
    paths = [
        *(own / name for name in _IN_HOME.split()),
        *(base / name for base in config for name in _IN_CONFIG.split()),
        *(base / name for base in data for name in _IN_DATA.split()),
        *(Path(env.get(name, "")) for name in _NAMED_BY.split()),
        *map(Path, ("/run/user", "/run/secrets")),
    ]
    return [path for path in paths if path.is_absolute()]


def keyless(env: Env) -> dict[str, str]:
    """Only what compilers and test runners go by: a key can have any name, so none is let through by default."""
    return {name: value for name, value in env.items() if _FOR_TOOLS.match(name) and not _SECRET.search(name)}
