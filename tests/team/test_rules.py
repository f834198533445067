"""The pure parts: naming repositories and applying rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.team.remotes import repository_name
from waggle.team.rules import limits_for

DESTINATIONS = ("anthropic", "openai", "gateway.example.com", "local", "team", "unknown")
some = st.lists(st.sampled_from(DESTINATIONS), unique=True)
rules = st.fixed_dictionaries(
    {}, optional={"members": st.lists(st.sampled_from(["ana", "ben"])), "deny": some, "only": some}
)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@github.com:Acme/API.git", "github.com/acme/api"),
        ("https://x-token:p@ss@www.github.com/acme/api.git/?a=b", "github.com/acme/api"),
        ("ssh://git@ssh.github.com:443/acme/api", "github.com/acme/api"),
        ("git://[::1]:9418/group/sub/my%20repo.git", "[::1]/group/sub/my repo"),
        ("server:/srv/git/api.git", "server/srv/git/api"),
        ("/srv/git/api.git", None),
        ("../a:b", None),
        ("file:///srv/git/api.git", None),
        ("https://github.com/", None),
    ],
)
def test_a_remote_names_its_repository(url, name):
    assert repository_name(url) == name


@given(st.lists(rules, max_size=4), rules)
def test_another_rule_never_allows_more(before, added):
    def denied(policy):
        limits = limits_for({"rules": policy}, "ana", "member", "host/api")
        return {each for each in DESTINATIONS if limits.denial(each)}

    assert denied(before) <= denied([*before, added]) == denied([added, *before])


def test_a_rule_from_a_newer_hub_denies_all_but_this_machine():
    limits = limits_for({"rules": [{"weekends": False}]}, "ana", "admin", "host/api")

    assert [each for each in DESTINATIONS if not limits.denial(each)] == ["local"]
