"""The evidence that a task is of one kind or another. `classify` adds it up.

A weight of 1 is a hint, 2 is typical of the category and 4 nearly settles it.
"""

import re
from typing import NamedTuple

from waggle.executor import Category

# Terms of up to three words, in lower case and without punctuation. Each also matches with -s, -ed and -ing.
TERMS: dict[Category, dict[int, str]] = {
    "coding": {
        4: """refactor, debug, traceback, stack trace, segfault, unit test, failing test, type error, compile error,
            race condition, memory leak, null pointer, to reproduce, expected behavior, expected behaviour, flaky,
            flake, type hint, merge conflict, pseudocode""",
        2: """code, bug, fix, implement, function, python, javascript, typescript, js, java, kotlin, golang, rust, c++,
            c#, php, ruby, perl, lua, haskell, scala, matlab, vba, sql, html, css, react, vue, angular, django, flask,
            fastapi, nodejs, pytorch, tensorflow, numpy, pytest, regex, api, endpoint, compile, compiler, exception,
            algorithm, array, recursion, repo, repository, codebase, module, frontend, backend, gui, sdk, snippet,
            lint, linter, mypy, async, crash, parser, middleware, handler, callback, deadlock, deprecate, test suite,
            the test, a test, add test, programming, typo, orm, cli, webhook, constructor, unity, excel formula,
            unused, configurable, header, pandas, spring boot, dotnet, android, ios, graphql, npm, docstring""",
        1: """test, error, class, method, variable, string, library, app, script, program, query, database, json, http,
            import, return, argument, parameter, field, object, loop, interface, component, button, cache, schema,
            config, dependency, package, framework, login, auth, feature, fail, broken, parse, rename, optimize, flag,
            thread, timeout, retry, build, validation, swift, git, commit, branch, rebase, postgres, redis, sqlite,
            website, page, software, developer, input, output, integer, slow, migration, request, support,
            search result, click, browser, safari, chrome, firefox, form, render, pagination, upload, filter,
            logic, flow, routing""",
    },
    "review": {
        4: """code review, security review, critique, audit, sanity check, second opinion, look over, feedback on,
            my diff, this diff, the diff, safe to merge, ready to merge, code smell""",
        2: """review, pull request, pr, merge request, diff, my change, these change, staged change, my patch,
            this patch, my branch, this branch, last commit, latest commit, double check, vulnerability, nitpick,
            anything wrong, look right, look good, look ok, look correct, did i miss, security issue, before i merge""",
    },
    "writing": {
        4: """poem, haiku, sonnet, limerick, lyric, story, fanfic, fanfiction, screenplay, essay, blog post, monologue,
            release note, changelog, cover letter, press release, newsletter, proofread, reword, rephrase, paraphrase,
            commit message, pr description, pull request description, slogan, tagline, announcement""",
        2: """draft, readme, documentation, docs, tutorial, article, song, rap, verse, chorus, rhyme, poetry, chapter,
            fiction, fictional, narrative, narrator, protagonist, dialogue, scene, episode, tale, my novel, comedy,
            satire, parody, joke, funny, humorous, caption, headline, tweet, speech, an email, a letter, grammar,
            prose, wording, translate, write up, blurb, memo, post mortem, postmortem, fantasy, horror, romance,
            a script of, a script where, script about, write about, sitcom, manga, skit, sequel, lore, backstory""",
        1: """write, rewrite, character, plot, tone, paragraph, sentence, style, creative, movie, anime, comic, author,
            audience, summarize, summarise, email, guide, polish, she, her, he, his, love, villain, hero, genre""",
    },
    "research": {
        4: """research, literature, state of the, prior art, market analysis, competitive analysis, search the web,
            systematic review, white paper""",
        2: """survey, paper, citation, cite, academic, scholarly, peer reviewed, case study, trend, landscape,
            competitor, industry, market, advancement, recent advance, recent development, breakthrough, emerging,
            alternative to, look up, comparative, comprehensive, in depth, evidence, clinical, pros and cons,
            investment, regulatory, adoption, find out, commercial, cutting edge""",
        1: """compare, comparison, investigate, report, study, recent, latest, global, worldwide, country, company,
            technology, sector, policy, theory, mechanism, evaluate, analyze, analyse, analysis, overview, vendor,
            future, progress, development, strategy, economic, impact, influence, source, option, versus, vs,
            approach, existing, currently, major, potential, challenge, international, government, gather,
            technique, material, efficacy, theoretical, empirical, methodology, framework, field, advance, evolution""",
    },
    "analysis": {
        4: """correlation, outlier, standard deviation, normal distribution, normally distributed, skewness, kurtosis,
            linear regression, logistic regression, p value, z score, t test, chi square, anova, feature engineering,
            summary statistic, descriptive statistic, statistically, the mean, exploratory, pivot table, cohort,
            conversion rate, churn, histogram""",
        2: """dataset, data set, median, average, variance, percentile, quartile, distribution, statistic,
            statistical, missing value, preprocessing, csv, spreadsheet, chart, calculate, analyze, analyse, revenue,
            retention, funnel, time series, percentage, rmse, breakdown, column""",
        1: """data, analysis, predict, forecast, metric, row, total, ratio, rate, score, plot, graph, sales, trend,
            machine learning, significant, relationship between, highest, lowest, per month, by month, quarter""",
    },
    "ops": {
        4: """kubernetes, k8s, kubectl, helm, terraform, ansible, systemd, nginx, deploy, deployment, redeploy, cron,
            crontab, github action, load balancer, disk space, disk usage, current directory, current folder,
            home directory, subdirectory, symlink, symbolic link, chmod, rsync, on call, outage, one liner""",
        2: """docker, dockerfile, ci, jenkins, aws, gcp, azure, s3, ec2, iam, dns, tls, ssl, certificate, firewall,
            ssh, sudo, pod, cluster, rollback, roll back, provision, prometheus, grafana, backup, restart, mount,
            directory, folder, permission, recursively, file system, filesystem, standard input, standard output,
            stdin, stdout, grep, awk, sed, tar, gzip, shell, hostname, pid, daemon, all file, production, prod,
            infrastructure, environment variable, ip address, uptime, autoscaling""",
        1: """file, server, container, pipeline, linux, ubuntu, bash, command, process, port, log, install, disk,
            host, remote, archive, compress, owner, path, line, kill, monitor, alert, terminal, network, system""",
    },
    "planning": {
        4: """roadmap, milestone, a plan, migration plan, rollout plan, project plan, implementation plan, test plan,
            design doc, backlog, sprint, into task, into step, into ticket, into phase, okr, itinerary""",
        2: """plan, prioritize, prioritise, architecture, rfc, adr, timeline, next step, should we, break down,
            rollout, roll out, how long would, what would it, proposal, trade off, tradeoff, epic""",
        1: "design, strategy, estimate, scope, phase, outline, approach, propose, schedule, migrate, effort, risk",
    },
    "general": {
        2: """what if, pretend, imagine, roleplay, role play, persona, yourself, difference between, capital of,
            who was, who invented, recipe, thank, hello, advice, tip, in simple terms, meaning of""",
        1: "explain, describe, people, life, world, history, everyday, society, suggest, recommend",
    },
}

# What may come before the verb of a request.
POLITENESS = r"""
    (?: (?: hi | hey | hello | ok | okay | so | now | then | also | just | please | pls | kindly | quickly | let's
          | (?:can|could|would|will)\ (?:you|u) | help\ (?:me|us)(?:\ to)? | go\ ahead\ and
          | (?:i|we)(?:\ need|\ want|\ would\ like|'d\ like)(?:\ you)?\ to | \d{1,2}[.)]
        ) [,!]?\ ){0,4}
"""


class Shape(NamedTuple):
    category: Category
    weight: int
    pattern: re.Pattern[str]


def _anywhere(category: Category, weight: int, source: str) -> Shape:
    return Shape(category, weight, re.compile(source, re.VERBOSE | re.MULTILINE))


def _opening(category: Category, weight: int, source: str) -> Shape:
    return Shape(category, weight, re.compile(rf"\A {POLITENESS} (?: {source} )\b", re.VERBOSE | re.IGNORECASE))


SHAPES = (
    # What is asked for outweighs what it is about: "review the parser" and "plan the deploy".
    _opening("review", 10, r"review (?!\ (?:the\ )?(?:recent\ )?(?:literature|research)) | audit | critique"),
    _opening("review", 4, r"(?: check | inspect | look\ at | (?:look|go)\ over )\ (?: my | this | these )"),
    _opening("planning", 10, r"plan | scope | prioriti[sz]e | break\ [\w -]{1,40}\ (?:down|into)"),
    _opening("planning", 6, r"(?:make|create|draft|write|propose|come\ up\ with)\ an?\ (?:[\w-]+\ ){0,2}plan"),
    _opening("planning", 3, r"design | architect | outline | (?:how|what)\ should\ we"),
    _opening("research", 6, r"research | survey"),
    _opening("research", 2, r"compare | investigate(?!\ why) | evaluate"),
    _opening("writing", 4, r"draft | compose | document | proofread | reword | rephrase"),
    _opening("writing", 2, r"(?:write|update|improve|rewrite)\ (?:[\w-]+\ ){0,3}(?:readme|docs|documentation|guide)"),
    _opening("coding", 2, r"fix | implement | refactor | debug | add | port | bump | upgrade | extract | simplify"),
    _opening("coding", 2, r"speed\ up | clean\ up | make\ (?:it|this|the) | (?:investigate|figure\ out)\ why"),
    _opening("coding", 1, r"update | remove | (?:why|how)\ (?:did|do)\ we"),
    _opening("coding", 1, r"where\ (?:is|are|do|does)\ (?:the\ )?+ (?-i:[a-z])\w*"),  # not a place's name
    _opening(
        "coding",
        4,
        r"""(?: write | create | make | build | generate )\ (?:[\w+\#-]+\ ){0,5}
            (?: function | class | code | program | app | query | tests? | script\ (?:that|to|which) )""",
    ),
    _opening("analysis", 1, r"calculate | compute | plot | analy[sz]e"),
    _opening(
        "ops",
        2,
        r"""(?: find | list | print | display | show | count | delete | remove | copy | move | search | sort | kill
              | set | change | create | replace | split | save | output | append | read | run | start | execute )s?""",
    ),
    _anywhere("coding", 4, r"``` | >>>\ "),
    _anywhere(
        "coding",
        4,
        r"^\ {0,16} (?: (?:def|import|const)\ \w | class\ \w+[(:] | from\ [\w.]+\ import | \#include )",
    ),
    _anywhere("coding", 2, r"[;{}]$"),
    _anywhere("coding", 2, r"\w\( (?: \) | [\w'\"]{1,30}[,=.(] )"),  # a call
    _anywhere("coding", 2, r"[a-z](?:Error|Exception|Warning)\b"),
    _anywhere("coding", 2, r"\w\.(?:py|[jt]sx?|rs|go|java|rb|cpp|cs|php)\b"),
    _anywhere("coding", 1, r"[a-z]_[a-z]"),
    _anywhere("coding", 1, r"[a-z]{2}[A-Z][a-z]{2}"),
    _anywhere("coding", 1, r"`\w"),
    _anywhere("ops", 2, r"\*\.\w | \$[A-Za-z{] | [\s\"'](?:~|\.{0,2})/\w | \.(?:txt|log|gz|zip|sh|conf)\b"),  # a path
)
