from markdown_it import MarkdownIt

from second_brain import CheckResult, RunReport, StepReport
from second_brain.tasks.planning.validation import checked_plan
from second_brain.tasks.plans.drawing import mermaid, plan_markdown, run_markdown
from second_brain.tasks.plans.effects import effects_of
from tests.tasks.drafting import ask, code, draft, file


def test_mermaid_has_a_node_for_each_step_and_an_arrow_for_each_dependency():
    drawn = mermaid(checked_plan(draft(ask("start"), file("end", "x", content="${start.answer}"))))
    assert drawn == 'flowchart TD\n    n1["start: research"]\n    n2["end: filesystem"]\n    n1 --> n2'


def test_a_plan_is_shown_whole_and_cannot_hide_or_embed_anything():
    source = "total = 1\n" * 300 + "total"
    trick = "```\n![x](picture.png) <img src=x> \x1b[2J\u202e"
    plan = checked_plan(draft(code("a", source), file("b", "`<b>`.txt", content=trick), prose=[trick]))
    shown = plan_markdown(plan, effects_of(plan))
    assert source in shown
    assert "\\x1b[2J\\u202e" in shown
    html = MarkdownIt().render(shown)
    assert "<code>write `&lt;b&gt;`.txt</code>" in html
    assert "<img" not in html


def test_a_run_shows_its_plan_until_approved_and_then_its_outcomes():
    plan = checked_plan(draft(code("a", "50 + 5")))
    report = RunReport(
        run_id="r", status="awaiting_approval", plan=plan, workspace="w", effects=effects_of(plan), fingerprint="f"
    )
    assert "50 + 5" in run_markdown(report)
    report.status, report.steps = "succeeded", {"a": StepReport(status="succeeded", output={"result": 55})}
    report.checks = [CheckResult(criterion="It reads well", outcome="unchecked")]
    for shown in ("succeeded, not verified", '{"result": 55}', "unchecked: It reads well"):
        assert shown in run_markdown(report)
