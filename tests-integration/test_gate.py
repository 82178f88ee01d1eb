"""The installed gate and client commands, together, against the mock server."""

import resource

import pytest

JOB = ("cron-gate", "run", "job", "--", "printenv", "CRON_GATE_REASON")


@pytest.fixture
def run(user, judge):
    judge.answer(useful=0.05)
    (user.folder / "queue.md").write_text("waiting for approval\n")
    return user.run


def test_with_no_key_it_wakes_skips_and_wakes_after_an_edit(run, user):
    run("cron-gate", "define", "job", "--file", "queue.md")
    assert [run(*JOB), run(*JOB)] == ["first_run\n", ""]
    (user.folder / "queue.md").write_text("approved\n")
    assert [run(*JOB), run(*JOB)] == ["changed\n", ""]


def test_it_follows_the_judge_and_the_client_counts_the_cost(run, judge):
    run("cron-gate", "define", "job", "--file", "queue.md", "--question", "Is there work?")
    assert [run(*JOB), run(*JOB), run(*JOB, env=judge.env)] == ["first_run\n", "no_judge\n", ""]
    judge.answer(useful=0.9)
    assert run(*JOB, env=judge.env) == "judged_useful\n"
    assert "waiting for approval" in judge.requests[0].json["state"]
    assert "cron-gate" in run("typesafe", "usage")


@pytest.mark.parametrize("backend", ["typesafe", "openrouter", "vercel"])
def test_a_saved_key_serves_a_scheduler_that_has_no_variables(run, judge, backend):
    route = ("--backend", backend, "--base-url", judge.url)
    run("typesafe", "login", *route, stdin=judge.key)
    run("cron-gate", "define", "job", "--file", "queue.md", "--question", "Is there work?", *route)
    line = run("cron-gate", "install", "job", "--for", "cron", "--", "echo", "ran")
    tick = ("sh", "-c", line.split(maxsplit=5)[5])
    assert [run(*tick), run(*tick)] == ["ran\n", ""]
    assert judge.requests[-1].route == backend


def test_a_tick_sends_where_the_client_does(run, user, judge):
    user.env["TYPESAFE_CLIENT_HOME"] = str(user.folder)
    tables = [f'[{name}]\nbase_url = "{judge.url}"\n' for name in ("typesafe", "openrouter")]
    (user.folder / "config.toml").write_text("".join(tables))
    run("typesafe", "login", "--backend", "openrouter", stdin=judge.key)
    judge.key = None
    run("typesafe", "judge", "a state", "--ask", "Is it so?", "--above", "0")
    route = judge.requests.pop().route
    run("cron-gate", "define", "job", "--file", "queue.md", "--question", "Is there work?")
    assert [run(*JOB), run(*JOB)] == ["first_run\n", ""]
    assert judge.requests[-1].route == route


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def test_a_disk_that_takes_no_more_wakes_and_leaves_the_state_whole(run):
    run("cron-gate", "define", "job", "--file", "queue.md")
    run(*JOB)
    assert run(*JOB, preexec_fn=limit(resource.RLIMIT_FSIZE, 0)) == "unwritable\n"
    assert run(*JOB) == ""
