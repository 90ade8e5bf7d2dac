import seqlab


def test_train_and_features_with_a_template(shell):
    template = shell.write("words.tpl", "U:%x[0,0]\nB\n")
    data = shell.write("train.conll", "no O\nrash B-X\n")
    shell.write("test.conll", "rash B-X\n")
    shell.succeeds("train", "train.conll", "--template", "words.tpl", "--keep-rare", "-o", "m")
    expected = seqlab.train(seqlab.read(data), features=seqlab.Template.read(template), keep_rare=True)
    assert (shell.folder / "m").read_bytes() == expected.to_bytes()

    features = ["features", "test.conll", "--template", "words.tpl", "--to"]
    assert shell.succeeds(*features, "crfsuite").stdout == "B-X\tU\\:rash\n\n"
    result = shell.succeeds(*features, "svmhmm", "--training", "train.conll", "-o", "test.svm")
    assert (shell.folder / "test.svm").read_text() == "2 qid:1 2:1\n" and "O B-X" in result.stderr
    assert "overwrite" in shell.fails(*features, "svmhmm", "-o", "words.tpl")
