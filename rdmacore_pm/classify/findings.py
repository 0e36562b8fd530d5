"""Apply the rules to one incident."""

from hashlib import sha256
from typing import Any

from jinja2 import TemplateError

from rdmacore_pm.classify.incidents import Case
from rdmacore_pm.classify.rule import Rule, fires, scope_of, word, word_all
from rdmacore_pm.model.base import Evidence
from rdmacore_pm.model.incident import Incident
from rdmacore_pm.model.report import Confidence, Finding, Note, Verdict
from rdmacore_pm.model.snapshot import Gap

#: What an expression can raise on facts that its author did not foresee.
RULE_FAILURES = (TemplateError, TypeError, ValueError, ArithmeticError, LookupError, AttributeError)

_SUREST_FIRST: tuple[Confidence, ...] = ("proven", "likely", "possible")
_MOST_ALLOWED: dict[Evidence, Confidence] = {
    "pointer": "proven",
    "stack": "likely",
    "text": "likely",
}
_GUESSED_ROOTS = ("unexplained", "unaccounted", "unknown")
#: These are what every sound teardown waits for, though only for an instant.
_PASSING_ROOTS = ("mads", "other_holders", "hardware", "task", "unexplained", "unacked_event")
_INSTANT_SECONDS = 0.1

# Not a file, so that no set of rules can leave an incident without a finding.
_NO_RULE = Rule(
    id="no-rule",
    priority=0,
    confidence="possible",
    summary="{% if wait %}{{ wait.task.label }} is stuck{% else %}A fault struck{% endif %}"
    " in {{ site or 'RDMA code' }}, and no rule explains why.",
    do=["Attach this report to the ticket: it holds all the evidence that was found."],
)


def make_finding(case: Case, rules: list[Rule], gaps: list[Gap]) -> tuple[Finding, Rule]:
    """Word the first cause that fires, with every note that does. A rule that fails is a gap."""
    incident = case.incident
    scope = scope_of(incident)
    cause, texts, notes = None, {}, []
    for rule in [*rules, _NO_RULE]:
        try:
            if rule.kind == "note" and fires(rule, scope):
                notes.append(word_note(rule, scope))
            elif rule.kind == "cause" and cause is None and fires(rule, scope):
                texts, cause = word_texts(rule, scope), rule
        except RULE_FAILURES as error:
            gap = Gap.of(f"rule {rule.id}", str(error), "The rule was skipped.", matters=False)
            gaps += [] if gap in gaps else [gap]
    assert cause is not None
    finding = Finding(
        **texts,
        rule=cause.id,
        verdict=_verdict(incident),
        confidence=_confidence(cause, incident),
        signature=_signature(incident),
        site=incident.site,
        device=incident.device,
        at_fault=cause.at_fault,
        reboot_needed=cause.reboot_needed,
        references=cause.sources,
        notes=notes,
        root=incident.root,
        chain=[wait.task.key for wait in incident.chain],
        waits=incident.waits,
        ledgers=incident.ledgers,
        accused=case.accused,
        removal=incident.removal,
        fault=incident.fault,
    )
    return finding, cause


def word_texts(rule: Rule, scope: dict[str, Any]) -> dict[str, Any]:
    return {
        "summary": word(rule.summary, scope),
        "explanation": rule.explanation and word(rule.explanation, scope),
        **{k: word_all(getattr(rule, k), scope) for k in ("causes", "do", "do_not", "collect")},
    }


def word_note(rule: Rule, scope: dict[str, Any]) -> Note:
    texts = word_texts(rule, scope)
    return Note(
        rule=rule.id,
        summary=texts["summary"],
        explanation=texts["explanation"],
        do=texts["do"],
        references=rule.sources,
    )


def _verdict(incident: Incident) -> Verdict:
    fault = incident.fault
    if fault is None or (incident.wait and fault.site is None):
        return "hang"
    return "crash" if fault.kind in ("oops", "user_fault") else "warning"


def _confidence(rule: Rule, incident: Incident) -> Confidence:
    caps = [rule.confidence, _MOST_ALLOWED[incident.evidence]]
    overcounted = any((ledger.unexplained or 0) < 0 for ledger in incident.ledgers)
    if overcounted or incident.root.kind in _GUESSED_ROOTS:
        caps.append("likely")
    if _may_be_passing(incident):
        caps.append("possible")
    return max(caps, key=_SUREST_FIRST.index)


def _may_be_passing(incident: Incident) -> bool:
    """Test for a dump that may have caught a sound teardown in the very wait of a stuck one."""
    if incident.source not in ("vmcore", "evidence") or incident.root.kind not in _PASSING_ROOTS:
        return False
    tasks = [wait.task for wait in incident.waits if wait.stuck]
    slept = [0 if task.state == "R" else task.asleep_seconds for task in tasks]
    logged = {"destroy_timeout", "netdev_wait", "hung_task"}.intersection(incident.event_kinds)
    return not logged and all(s is not None and s < _INSTANT_SECONDS for s in slept)


def _signature(incident: Incident) -> str:
    """Hash what the bug is, leaving out who met it: no pid, address, count, device or rule."""
    root, last = incident.root, incident.last_wait
    parts = [
        root.kind,
        incident.site,
        root.module,
        root.handler,
        root.state,
        last and last.site,
        last and last.missing_call,
        incident.ledger and root.kind in _GUESSED_ROOTS and incident.ledger.type,
        incident.fault and incident.fault.slot,
    ]
    digest = sha256("\0".join(str(part or "") for part in parts).encode()).hexdigest()
    return f"{incident.site or root.kind}-{digest[:8]}"
