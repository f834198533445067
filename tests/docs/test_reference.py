"""The generated pages are those that the code would generate now. `scripts/docs` rewrites them."""

import inspect
import os
from itertools import groupby

import click

from support.manual import ROOT, commands

NOTICE = "Generated from the code by `scripts/docs`."


def check(name, lines):
    page, text = ROOT / "docs" / name, "\n".join(lines) + "\n"
    if os.environ.get("WAGGLE_REWRITE_DOCS"):
        page.write_text(text)
    assert page.read_text() == text, "run scripts/docs"


def cell(text):
    return " ".join(text.replace("\b", "").split()).replace("|", "\\|")


def test_the_page_of_commands_is_current():
    lines = ["# Commands", "", f"{NOTICE} Every command takes `--help`."]
    for context in list(commands())[1:]:
        command = context.command
        if command.hidden:
            continue
        if context.parent.parent is None:
            lines += ["", f"## {context.info_name}", "", "| Command | Does |", "|---|---|"]
        arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
        common = [f"[{each.opts[0]}]" for each in options if each.opts[0] in ("--json", "--yes")]
        usage = " ".join([context.command_path, *([] if isinstance(command, click.Group) else arguments), *common])
        lines.append(f"| `{cell(usage)}` | {cell(inspect.cleandoc(command.help))} |")
        for names, meaning in (each.get_help_record(context) for each in options):
            if not names.endswith(("--json", "--yes")):
                lines.append(f"| &emsp;`{cell(names)}` | {cell(meaning)} |")
    check("cli.md", lines)


def test_the_page_of_routes_is_current(waggle):
    document = waggle.api.get("/openapi.json").json()

    def fields(schema):
        schema = next(iter(schema.get("anyOf", ())), schema)
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        return [name + "?" * (name not in schema.get("required", ())) for name in schema.get("properties", ())]

    def json_of(part):
        return part.get("content", {}).get("application/json", {}).get("schema", {})

    routes = [
        (each["tags"][0], method, path, each)
        for path, methods in document["paths"].items()
        for method, each in methods.items()
    ]
    lines = ["# HTTP API", "", f"{NOTICE} [The sidecar](sidecar.md#http-api) explains tokens and errors."]
    lines += ["A field with `?` is optional."]
    for tag, tagged in groupby(sorted(routes, key=lambda route: route[0]), key=lambda route: route[0]):
        lines += ["", f"## {tag.capitalize()}", "", "| Route | Does | Takes | Answers |", "|---|---|---|---|"]
        for _, method, path, route in tagged:
            query = [
                each["name"] + "?" * (not each["required"])
                for each in route.get("parameters", ())
                if each["in"] == "query"
            ]
            takes = ", ".join([*query, *fields(json_of(route.get("requestBody", {})))])
            status, answer = next(iter(route["responses"].items()))
            gives = ", ".join(fields(json_of(answer))).replace("?", "")
            does = cell(f"{route['summary'].capitalize()}. {route.get('description', '')}")
            lines.append(f"| `{method.upper()} {path}` | {does} | {takes} | {status}{': ' * bool(gives)}{gives} |")
    check("api.md", lines)
