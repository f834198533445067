"""Whatever the manual or a message points to is there."""

import re

import click

from support.manual import PAGES, ROOT, commands

SOURCES = [*ROOT.glob("src/**/*.py"), *ROOT.glob("src/**/*.html")]


def test_every_command_and_option_that_is_named_exists():
    known = {context.command_path: context.command for context in commands()}
    wrong = []
    for file in (*PAGES, *SOURCES):
        for mention in re.findall(r"(?:`|^)(waggle [a-z][^`#\n]*)", file.read_text(), re.M):
            path, *words = re.sub(r'"[^"]*"', "TEXT", mention).split()
            while words and f"{path} {words[0]}" in known:
                path += f" {words.pop(0)}"
            command = known[path]
            options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
            unknown = [word for word in words if re.fullmatch(r"--[a-z-]+", word) and word not in options]
            is_misspelt = (
                isinstance(command, click.Group)
                and words
                and re.fullmatch(r"[a-z-]{3,}", words[0])
                and words[0][0] != "-"
            )
            if is_misspelt or (unknown and path != "waggle launch"):
                wrong.append((file.name, mention))
    assert wrong == []


def test_every_link_leads_somewhere_and_every_page_is_linked():
    def anchors(page):
        titles = re.findall(r"^#+ (.+)", page.read_text(), re.M)
        return {"", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)}

    reached = {PAGES[0]}
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = (page.parent / (path or page.name)).resolve()
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, path, anchor)
            reached.add(target)
    assert set(PAGES) - reached == set()
