"""`--schedule`, in each scheduler's own form or refused."""

import plistlib
import re
import shlex
import shutil

import pytest

from cron_gate import GateError

SCHEDULERS = ["cron", "systemd", "launchd", "github", "hermes"]


@pytest.fixture
def translate(gates, queue):
    gates.define("job", sources=[{"file": queue}])

    def translate(scheduler, schedule):
        made = gates.install("job", scheduler, schedule=schedule)
        match scheduler:
            case "cron":
                return made.text.partition(" cd ")[0]
            case "systemd":
                return "; ".join(re.findall(r"^On\w+=.*", made.notes[0], re.MULTILINE))
            case "launchd":
                return list(plistlib.loads(made.text.encode()).items())[-1]
            case "github":
                return re.search(r'- cron: "(.*)"', made.notes[0])[1]
        return shlex.split(made.text)[3]

    return translate


@pytest.mark.parametrize(
    ("scheduler", "schedule", "expected"),
    [
        ("cron", None, "0 * * * *"),
        ("cron", "@Daily", "@daily"),
        ("cron", "@reboot", "@reboot"),
        ("cron", "hourly", "0 * * * *"),
        ("cron", "every 15 minutes", "*/15 * * * *"),
        ("cron", "every 6h", "0 */6 * * *"),
        ("cron", "5/20  9 * Jan MON-fri", "5,25,45 9 * 1 1-5"),
        ("cron", "0 0 */2 * 1", "0 0 */2 * 1"),
        ("github", "@hourly", "0 * * * *"),
        ("github", "0 9 * * fri-sun", "0 9 * * 0,5,6"),
        ("hermes", None, "every 1h"),
        ("hermes", "90m", "every 90m"),
        ("hermes", "@weekly", "0 0 * * 0"),
        ("hermes", "0 9 * * mon", "0 9 * * 1"),
        ("systemd", "@hourly", "OnCalendar=*-*-* *:00:00"),
        ("systemd", "weekly", "OnCalendar=weekly"),
        ("systemd", "*/30 9 * * 1,7", "OnCalendar=Sun,Mon *-*-* 09:00,30:00"),
        ("systemd", "0 0 1 * 5", "OnCalendar=*-*-01 00:00:00; OnCalendar=Fri *-*-* 00:00:00"),
        ("systemd", "every 7m", "OnActiveSec=7min; OnUnitActiveSec=7min"),
        ("launchd", "every 30m", ("StartInterval", 1800)),
        ("launchd", "@reboot", ("RunAtLoad", True)),
        ("launchd", "*/30 * * * *", ("StartCalendarInterval", [{"Minute": 0}, {"Minute": 30}])),
        (
            "launchd",
            "5 * 1 * sun",
            ("StartCalendarInterval", [{"Minute": 5, "Day": 1}, {"Minute": 5, "Weekday": 0}]),
        ),
    ],
)
def test_a_schedule_is_put_in_the_schedulers_own_form(translate, scheduler, schedule, expected):
    assert translate(scheduler, schedule) == expected


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_what_is_no_schedule_is_refused_by_every_scheduler(translate, scheduler):
    for schedule, message in {
        "99 * * * *": "minute can't be '99'",
        "0 9-5 * * *": "hour can't be",
        "0 0 0 * *": "day can't be",
        "0 0 * 13 *": "month can't be",
        "0 0 * * 8": "weekday can't be",
        "*/0 * * * *": "minute can't be",
        "*/90 * * * *": "minute can't be",
        "0 0 30 2 *": "never comes",
        "* * * *": "five fields",
        "0 0 * * * *": "five fields",
        "@sometimes": "five fields",
        "every 0m": "five fields",
        "": "five fields",
    }.items():
        with pytest.raises(GateError, match=message):
            translate(scheduler, schedule)


@pytest.mark.parametrize(
    ("scheduler", "schedule", "message"),
    [
        ("cron", "every 7m", "divides an hour"),
        ("cron", "*:0/15", "five fields"),
        ("github", "every 90m", "divides an hour"),
        ("github", "*/2 * * * *", "every 5 minutes at most"),
        ("github", "@reboot", "not a schedule for this scheduler"),
        ("hermes", "@reboot", "not a schedule for this scheduler"),
        ("systemd", "0 0 */2 * 1", "disagree"),
        ("launchd", "1-59 1-23 * * 1-5", "simplify it"),
    ],
)
def test_what_one_scheduler_cannot_keep_is_refused(translate, scheduler, schedule, message):
    with pytest.raises(GateError, match=message):
        translate(scheduler, schedule)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="it does the checking")
def test_systemd_checks_a_value_in_its_own_form(translate):
    assert translate("systemd", "Mon..Fri *:0/15") == "OnCalendar=Mon..Fri *:0/15"
    for schedule in ("25:00", "2001-01-01"):
        with pytest.raises(GateError):
            translate("systemd", schedule)
