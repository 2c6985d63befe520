from goldgate.presentation.unverifiable import causes_of


def test_tasks_with_one_cause_are_listed_together_and_the_largest_group_first():
    reasons = [("odd", "gold fails: KeyError"), *((f"t{number}", "it needs torch") for number in range(5))]
    library, odd = causes_of(reasons)
    assert (library.tasks, library.reason) == ("5 tasks (t0, t1, t2, …)", "it needs torch")
    assert (odd.tasks, odd.reason) == ("odd", "gold fails: KeyError")


def test_many_single_reasons_do_not_crowd_out_a_shared_one():
    reasons = [(f"t{number}", f"gold fails: assert f({number})") for number in range(30)]
    failing, library = causes_of([*reasons, ("a", "it needs torch"), ("b", "it needs torch")])
    assert len(failing.task_ids) == 30
    assert failing.reason == "gold fails, in several ways, such as: assert f(0)"
    assert library.task_ids == ["a", "b"]
