from spectt.cli import run
from spectt.project import Project, Verdict
from tests.project.helpers import add, made_up


def test_it_prints_the_agreement_and_the_disagreements(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for reviewer, verdict in (("first", "accept"), ("second", "reject")):
        with Project(f"{reviewer}.spectt", create=True) as project:
            add(project, made_up(range(4)))
            project.record([0, 1, 2], Verdict("accept", reviewer=reviewer))
            project.record(3, Verdict(verdict, reviewer=reviewer))
    assert run(["merge", "first.spectt", "second.spectt", "-o", "both.spectt"]) == 0
    printed = capsys.readouterr().out
    assert "first and second agree on 3 of 4" in printed
    assert "star000003.fits  first: accept, second: reject" in printed
    assert run(["merge", "first.spectt", "second.spectt", "-o", "first.spectt"]) == 1
