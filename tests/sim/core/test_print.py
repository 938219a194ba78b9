"""`print` works as it does on a card: a line for each thread that reaches it."""

from tests.sim.snippets import kernel_of, run_of


def test_each_thread_that_gets_there_prints_a_line(capsys):
    run_of(kernel_of('if t % 2:\n    print("thread", t, a[t] / 4, t > 1)'), 1, 4)
    assert capsys.readouterr().out.splitlines() == ["thread 1 0.500000 False", "thread 3 1.000000 True"]


def test_what_was_printed_before_a_fault_is_shown(capsys):
    run = run_of(kernel_of("print(n)\nassert n < 0\nprint(0)"))
    assert (run.findings[0].kind, capsys.readouterr().out) == ("error", "4\n")


def test_an_undefined_value_prints_as_a_question_mark_and_is_no_finding(capsys):
    run = run_of(kernel_of("s = cuda.local.array(2, int32)\ns[0] = 7\nprint(s[0], s[1])"))
    assert (run.findings, capsys.readouterr().out) == ([], "7 ?\n")


def test_text_is_printed_as_it_was_written(capsys):
    run_of(kernel_of('print("[bold]100%d {}[/bold] <b>", n)'))
    assert capsys.readouterr().out == "[bold]100%d {}[/bold] <b> 4\n"


def test_a_flood_of_lines_is_cut_short_and_says_so(capsys):
    run_of(kernel_of("print(t)"), 40, 1024)
    *lines, last = capsys.readouterr().out.splitlines()
    assert (len(lines), last) == (10_000, "(the rest is left out)")


def test_a_position_and_a_tuple_of_one_print_as_on_a_card():
    assert run_of(kernel_of("print(cuda.threadIdx, (n,))"), 1, (1, 2)).printed == [
        "(0, 0, 0) (4,)",
        "(0, 1, 0) (4,)",
    ]
