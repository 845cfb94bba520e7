from server_samples import MEAN, MODEL, TRAIN

ON_MEAN = [("torch-dtype", "counts.mean()")]


def test_errors_hints_and_hover_follow_their_lines(editor):
    editor.open("main.py", MEAN)
    editor.settle()
    editor.edit("main.py", "counts =", "other = torch.zeros(\n\ncounts =")
    assert editor.errors("main.py") == ON_MEAN
    assert editor.hints("main.py") == {"counts = torch.arange(6)": "int64 (6)"}
    assert editor.hover("main.py", "cou|nts.mean") == [
        "counts",
        "int64 (6) on cpu",
        "This is from the last version that had no syntax error.",
    ]
    editor.edit("main.py", "zeros(", "zeros(1)")
    assert list(editor.hints("main.py").values()) == ["float32 (1)", "int64 (6)"]


def test_what_is_said_of_the_edited_code_itself_is_dropped(editor):
    editor.open("main.py", MEAN)
    editor.settle()
    editor.edit("main.py", "mean()", "view(")
    assert editor.errors("main.py") == []
    assert editor.hover("main.py", "cou|nts.view")[:2] == ["counts", "int64 (6) on cpu"]
    editor.edit("main.py", "counts.view", "counts_too.view")
    assert editor.hover("main.py", "cou|nts_too") == []


def test_other_files_go_on_with_the_last_good_version(editor):
    editor.write("model.py", MODEL)
    editor.open("model.py", MODEL.replace("16, 3", "16, 5"))
    editor.open("train.py", TRAIN)
    editor.settle()
    editor.edit("model.py", "class Net", "def half(\nclass Net")
    editor.edit("train.py", "4, 8", "2, 8")
    assert list(editor.hints("train.py").values()) == ["float32 (2, 5)"]
    editor.edit("train.py", "2, 8", "2, 7")
    assert editor.errors("model.py") == [("torch-size", "self.first(x)")]


def test_a_buffer_that_is_broken_from_the_start_falls_back_on_the_disk(editor):
    editor.write("main.py", MEAN)
    editor.open("main.py", f"if\n{MEAN}")
    assert editor.errors("main.py") == ON_MEAN


def test_a_file_that_never_parsed_says_that_it_was_not_checked(editor):
    editor.open("main.py", f"{MEAN}if\n")
    (warning,) = editor.diagnostics("main.py")
    assert (warning["severity"], warning["range"]["start"]["line"]) == (2, 4)
    assert warning["message"].startswith("this file was not checked")
