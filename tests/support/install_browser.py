"""Installs axe-core. The browser is the system's Chromium, found on PATH."""

from support.components import ROOT
from support.install_clis import _npm_install, _once

AXE = ROOT / "axe/node_modules/axe-core/axe.min.js"


def install_axe():
    _once(_npm_install, "axe", "axe-core@4.14.2")
