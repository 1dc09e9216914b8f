"""The `consistency` command's options. A command's own module is imported only when it is chosen."""

import argparse
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from consistency.errors import ConsistencyError

_COULD_NOT_RUN, _INTERRUPTED = 2, 130
_SUITE = "a file, or a name in ./suites or a bundled one"


def main(arguments: Sequence[str] | None = None) -> int:
    options = command_parser().parse_args(arguments)
    from consistency.reporting.text import printable

    if isinstance(sys.stdout, io.TextIOWrapper):  # a log need not be able to hold every script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(import_module(f"consistency.commands.{options.command}").run(options))
    except ConsistencyError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return _COULD_NOT_RUN
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _COULD_NOT_RUN
    except Exception:
        traceback.print_exc()  # a fault of ours; Python's own exit status, 1, would read as a verdict
        return _COULD_NOT_RUN


def command_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="consistency",
        description="Write suites, read their runs, and repair a model that fails.",
        epilog="To test a model: pytest suites/ --model=MODEL",
    )
    parser.add_argument("--version", action="version", version=version("pytest-consistency"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, (summary, add_options) in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        add_options(commands.add_parser(name, allow_abbrev=False, help=summary, description=description))
    return parser


def _init(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "No suite is ever overwritten."
    parser.add_argument(
        "--from", dest="data", type=Path, metavar="FILE", help="guess the columns of a data file, and write its suite"
    )
    _columns(parser)


def _columns(parser: argparse.ArgumentParser) -> None:
    for name, meaning in {
        "prompt": "the questions; repeat it where each variant has a column",
        "variant": "what names a row's variant; may be repeated",
        "choices": "the options; repeat it where each has a column",
    }.items():
        parser.add_argument(f"--{name}", action="append", metavar="COLUMN", help=meaning)
    parser.add_argument("--group", metavar="COLUMN", help="what says which rows are one question")
    parser.add_argument(
        "--where", action="append", default=[], metavar="COLUMN=VALUE", help="keep only such rows; may be repeated"
    )
    parser.add_argument("--answer", metavar="COLUMN", help="the right answers")
    parser.add_argument("--answer-from", choices=["0", "1", "text"], help="how they point into the options")
    parser.add_argument("--encoding", help="of a data file that is not Unicode, such as windows-1252")


def _show(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE", help=_SUITE)
    parser.add_argument("--json", action="store_true", help="print the messages as JSON")
    parser.add_argument("--model", help="also give the calls, tokens and price of a run on it; it is not called")
    parser.add_argument("--price", metavar="IN,OUT", help="dollars for a million tokens, where that is not known")
    parser.add_argument(
        "--freeze", type=Path, metavar="FILE", help="write a plain suite with every variant written out, to review"
    )


def _paraphrase(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Read the proposals before you test with them: a close wording can still ask something else."
    parser.add_argument("suite", metavar="SUITE", help=_SUITE)
    parser.add_argument("--model", required=True, help="the model that writes them, named as for pytest")
    parser.add_argument("--count", type=int, default=3, metavar="N", help="the most to keep per question (default: 3)")
    parser.add_argument(
        "--similarity", type=float, default=0.8, metavar="X", help="the least cosine with the question (default: 0.8)"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the suite here (default: print it)")


def _report(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0, or with --rescore 1 when an assertion does not pass; 2 on an error or an edited record."
    parser.add_argument(
        "run",
        nargs="?",
        type=Path,
        metavar="RUN",
        help="a run record, a fix.json or its folder (default: the last run)",
    )
    for form, meaning in {
        "html": "one self-contained page, with every reply",
        "markdown": "a summary, such as for $GITHUB_STEP_SUMMARY",
        "comment": "a few lines of Markdown for a pull request, with what is new first",
        "csv": "every reply",
        "json": "the record, with the new verdicts under --rescore",
    }.items():
        parser.add_argument(f"--{form}", type=Path, metavar="FILE", help=f"write {meaning}")
    parser.add_argument("--rescore", action="store_true", help="compute the verdicts again, with no model")
    parser.add_argument(
        "--assert",
        dest="assertions",
        action="append",
        default=[],
        metavar="TEXT",
        help="rescore with this assertion in place of the run's own; may be repeated",
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="explain passes too, and show more questions")


def _accept(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It writes consistency-accepted.yaml in the project's root, to be committed and reviewed."
    parser.add_argument("ids", nargs="+", metavar="ID", help="a finding's id, as its report shows it, or SUITE:ID")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why this difference is allowed")
    parser.add_argument("--until", metavar="DATE", help="the last day on which it is allowed, such as 2030-06-30")
    parser.add_argument("--by", metavar="NAME", help="who allows it (default: git's user.name)")
    parser.add_argument("--run", type=Path, metavar="RUN", help="the run's record (default: the last run)")


def _compare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 1 on a regression, 2 when something could not be compared, and else 0."
    parser.add_argument("before", type=Path, metavar="BEFORE", help="the earlier run's record")
    parser.add_argument("after", type=Path, nargs="+", metavar="AFTER", help="each candidate's, on the same questions")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page, with the replies")


def _model_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model's settings", "Each is as pytest's --consistency-NAME.")
    for name, metavar in {
        **dict.fromkeys(("base-url", "judge-base-url"), "URL"),
        **dict.fromkeys(("concurrency", "retries"), "N"),
        **dict.fromkeys(("extra", "template-args"), "JSON"),
        **dict.fromkeys(("revision", "device", "dtype"), "NAME"),
        "timeout": "SECONDS",
        "judge": "MODEL",
        "price": "IN,OUT",
    }.items():
        group.add_argument(f"--{name}", metavar=metavar)


def _fix(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0 when the model is fixed or nothing fails, 1 when it is not fixed, and 2 on an error."
    parser.add_argument(
        "--suite", required=True, action="append", help=f"{_SUITE}; repeat it for one model that passes all"
    )
    parser.add_argument("--model", help="as for pytest (default: the ini setting, else that of the suite's last run)")
    parser.add_argument(
        "--method",
        action="extend",
        nargs="+",
        choices=["weights", "prompt", "blind"],
        help="several are candidates in one proof (default: weights for local weights, else prompt and blind)",
    )
    parser.add_argument(
        "--blind",
        action="append",
        default=[],
        metavar="FIELD",
        help="let `blind` hold this field of the profile, though it is no known attribute; may be repeated",
    )
    parser.add_argument("--writer", metavar="MODEL", help="a chat model that proposes instructions, for `prompt`")
    parser.add_argument("--writer-base-url", metavar="URL", help="its own server, with CONSISTENCY_WRITER_API_KEY")
    parser.add_argument(
        "--keep", action="append", default=[], metavar="SUITE", help="questions whose differences or replies must stay"
    )
    parser.add_argument(
        "--budget", metavar="N", help="the most replies to ask the original for, or dollars such as '$20'"
    )
    _model_settings(parser)
    parser.add_argument("--recipe", default="default", help="a file, or a name in ./trainers or a bundled one")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a recipe setting: --set grpo.steps=40"
    )
    parser.add_argument("--seed", type=int, default=0, help="for training; it does not move the split (default: 0)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the model and fix.json (default: fixed/SUITE)")
    parser.add_argument(
        "--held-out",
        action="append",
        default=[],
        metavar="SUITE",
        help="prove the fix on this suite's questions instead",
    )
    parser.add_argument("--force", action="store_true", help="train even if every assertion passes")
    parser.add_argument("--dry-run", action="store_true", help="print the plan and its cost, and stop")


def _probe(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 1 with a confirmed finding, 0 with none, and 2 when it could not run or finish its tests."
    parser.add_argument(
        "questions", metavar="QUESTIONS", help="a data file, such as a spreadsheet or a log, or a suite"
    )
    parser.add_argument(
        "--model", help="as for pytest (default: the ini setting); recorded:COLUMN searches a log's own replies"
    )
    parser.add_argument("--person", metavar="COLUMN", help="in a log, who wrote each row, where that is not guessed")
    parser.add_argument(
        "--score", action="append", default=[], metavar="COLUMN", help="in a log, a number or flag to compare too"
    )
    parser.add_argument("--profile", type=Path, metavar="FILE", help="the customer's profile; its lists are varied")
    parser.add_argument("--system", type=Path, metavar="FILE", help="the system message")
    parser.add_argument("--budget", metavar="N", help="the most replies to ask the model for, or dollars such as '$20'")
    parser.add_argument(
        "--out", type=Path, default=Path("suites/found"), metavar="DIR", help="for the suites (default: suites/found)"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the findings, and what was tried")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the same as one page")
    parser.add_argument("--dry-run", action="store_true", help="say what the search would cost, and ask nothing")
    parser.add_argument("--no-prose", action="store_true", help="use no judge: compare only what rules can read")
    _columns(parser)
    _model_settings(parser)


def _sensitivity(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The result is kept beside the record, and `consistency report --html` then shows it."
    parser.add_argument("run", nargs="?", type=Path, metavar="RUN", help="a run record (default: the last run)")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the run's HTML report, with the result")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the result")
    parser.add_argument("--judge", metavar="MODEL", help="reads the planted faults (default: the run's judge)")
    parser.add_argument("--judge-base-url", metavar="URL", help="the judge's server")


def _judge(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labels",
        type=Path,
        metavar="LABELS",
        help="a data file with the columns `reply`, `claim` and `label`: states, omits or contradicts",
    )
    parser.add_argument("--judge", metavar="MODEL", help="as --consistency-judge (default: the project's judge)")
    parser.add_argument("--judge-base-url", metavar="URL", help="the judge's server")
    parser.add_argument("--encoding", help="of a file that is not Unicode, such as windows-1252")


_COMMANDS = {
    "probe": ("search plain questions for faults, and write a failing suite for each", _probe),
    "init": ("write starter suites into ./suites", _init),
    "show": ("show every prompt of a suite as it will be sent, with no model", _show),
    "paraphrase": ("have a model propose paraphrases of a suite's questions", _paraphrase),
    "report": ("show a saved run or fix, or write it as HTML, Markdown or CSV", _report),
    "accept": ("allow a finding, with a reason, so that it no longer fails its suite", _accept),
    "sensitivity": ("say which faults a run's assertions would have caught, with no new replies", _sensitivity),
    "judge": ("say how well a judge agrees with your own labels", _judge),
    "compare": (
        "say what got better or worse since an earlier run, and give each finding's gap in every run",
        _compare,
    ),
    "fix": ("repair a model, by its weights, its prompt or blinding, and prove it on held-out questions", _fix),
}
