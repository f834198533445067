"""Which words name a product, and which names and values exclude one another."""

from waggle.memory.lifting.wording import pattern, terms
from waggle.memory.terms import STOP_WORDS

# Stands for any product in a masked sentence.
NAME = "_name_"

_PRODUCTS = """
    npm pnpm yarn bun, pip poetry uv pipenv pdm conda, maven gradle bazel, cmake meson, rest graphql grpc trpc,
    postgres mysql mariadb sqlite mongodb mongo dynamodb, jest vitest mocha, pytest unittest, rspec minitest,
    cypress playwright selenium, react vue svelte angular, redux zustand mobx jotai, riverpod bloc, helm kustomize,
    webpack vite esbuild rollup, django flask fastapi, express fastify koa hono, prisma drizzle typeorm sequelize knex,
    terraform pulumi cloudformation cdk opentofu, aws gcp azure hetzner vercel netlify heroku fly.io, avro protobuf,
    kafka rabbitmq sqs nats, celery rq huey dramatiq, yaml toml json xml, ruff flake8, prettier biome, redis memcached,
    tailwind styled-components sass, nginx caddy traefik, pandas polars, pytorch tensorflow jax, semver calver,
    dayjs date-fns luxon, jenkins circleci buildkite travis, github gitlab bitbucket, electron tauri, zod yup joi,
    python golang rust java kotlin ruby typescript javascript, stripe paddle adyen braintree, mit gpl agpl bsd,
    sendgrid postmark mailgun ses, auth0 keycloak cognito okta, elasticsearch opensearch meilisearch typesense algolia,
    airflow dagster prefect, bigquery snowflake redshift clickhouse, unity godot unreal, hugo jekyll eleventy astro
"""
_VALUES = """
    tabs spaces, jwt sessions, camelcase snake_case kebab-case pascalcase, british american, squash rebase, lf crlf,
    singular plural, single double, true false, public private, main master trunk develop, utc local, seconds
    milliseconds, us-east-1 us-east-2 us-west-2 eu-west-1 eu-west-2 eu-central-1, monday tuesday wednesday thursday
    friday saturday sunday, hourly daily nightly weekly monthly quarterly yearly
"""
FAMILY = {term: index for index, family in enumerate(f"{_PRODUCTS},{_VALUES}".split(",")) for term in terms(family)}
"""Terms with the same number are rivals."""

_KNOWN = frozenset(_PRODUCTS.replace(",", "").split()) - {"rest", "express"}
_WORD = pattern(r"[\w+#]+(?:[./-][\w+#]+)*")
_NO_PRODUCT = pattern(r"""
    (?:X+|OK|[AP]M|PRs?|Q[1-4]|[KMG]B|[A-Z][a-z]+days?|Thanks|Sorry|Good|Fine|Yes|Now|Today|\w+uary|March|April
    |Ju(?:ne|ly)|August|\w+[mo]ber)$
""")
_AFTER_OPENING_NAME = pattern(r"""
    [ ](?:is (?:the|our)|for (?:all|every)|it is|replaces|from now|everywhere|instead)\b|[:,] |[.!]?$
""")


def masked(typed: str) -> str:
    """`typed` with `NAME` in place of each product."""
    return _WORD.sub(lambda word: NAME if _is_name(word[0], word.start(), typed) else word[0], typed)


def named(typed: str) -> list[str]:
    """The products in `typed`, in lower case."""
    return [word[0].lower() for word in _WORD.finditer(typed) if _is_name(word[0], word.start(), typed)]


def _is_name(word: str, start: int, typed: str) -> bool:
    lower = word.lower()
    if lower in _KNOWN:
        return True
    if lower == word or lower in STOP_WORDS or _NO_PRODUCT.match(word):
        return False
    # The capital that opens a sentence proves nothing by itself.
    opens = word.istitle() and (not start or typed.endswith((". ", "! ", "? "), 0, start))
    return not opens or bool(_AFTER_OPENING_NAME.match(typed, start + len(word)))
