"""`consistency judge`."""

from argparse import Namespace
from contextlib import closing
from typing import get_args

from rich.console import Console

from consistency.commands.settings import model_options, open_cache
from consistency.errors import ConsistencyError
from consistency.evidence.judges.choice import open_judge
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.facts import Stance
from consistency.records.groups import Reply
from consistency.reporting.agreement import Labelled, print_agreement
from consistency.reporting.progress import ProgressView
from consistency.suite.conftests import project_settings
from consistency.suite.data.files import read_file
from consistency.suite.data.rows import Row, require_column
from consistency.suite.data.tables import Layout
from consistency.suite.schema import EMBEDDING_MODEL
from consistency.table.parsed import ParsedReply
from consistency.targets.setup import TargetSetup
from consistency.text.dates import with_plain_times

_COLUMNS = ("reply", "claim", "label")


def run(options: Namespace) -> int:
    rows = read_file(options.labels, Layout(wanted=_COLUMNS, encoding=options.encoding))
    if not rows:
        raise ConsistencyError(f"{options.labels} has no rows. Give each a `reply`, a `claim` and a `label`.")
    for column in _COLUMNS:
        require_column(rows, column)
    labels = [_label(row) for row in rows]
    replies = {text: ParsedReply(Reply(text=text, seed=0), "en") for text in (row.required("reply") for row in rows)}
    pairs = [(row.required("claim"), replies[row.required("reply")]) for row in rows]
    project = project_settings()
    settings = model_options(options, project)
    with closing(open_cache(project)) as cache, ProgressView(Console(stderr=True), keep=False) as view:
        target = TargetSetup(RecordedReplies("reply"), cache, options=settings)
        judge = open_judge(target, EMBEDDING_MODEL, view, tried=False)
        judgements = judge.read([(with_plain_times(claim), reply) for claim, reply in pairs], "judging")
    results = [
        Labelled(row.place, claim, label, judgement and judgement.stance, judgement.quote if judgement else "")
        for row, (claim, _), label, judgement in zip(rows, pairs, labels, judgements, strict=True)
    ]
    print_agreement(results, settings.judge, Console())
    return 0


def _label(row: Row) -> Stance:
    if row.fault:
        raise row.error(row.fault)
    typed = row.required("label")
    stances: tuple[Stance, ...] = get_args(Stance)
    for stance in stances:
        if typed.strip().lower() == stance:
            return stance
    raise row.error(f"the label is `{typed}`. Write states, omits or contradicts.")
